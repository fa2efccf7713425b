/** Classic strings have a 16-bit length, and Kafka holds compact ones to the same. */
export const MAX_STRING_BYTES = 32_767;

/** UTF-8 takes up to three bytes for one UTF-16 unit, and so does the mark that replaces one invalid byte. */
export const ALWAYS_FITTING_STRING_LENGTH = Math.floor(MAX_STRING_BYTES / 3);

/**
 * Array elements and tagged fields in one request, at all depths together.
 * A two-byte element decodes to an object many times its size, so the frame's limit alone wouldn't bound memory.
 * It is enough to name every partition that a cluster may have, each under a topic of its own.
 */
export const MAX_REQUEST_ELEMENTS = 250_000;

/** V8 hashes a longer string by its length alone, so a map that is keyed by many of them takes quadratic time. */
export const HASHED_STRING_BYTES = 16_383;

/** Strings longer than that in one request. */
export const MAX_REQUEST_LONG_STRINGS = 256;

/** Up to this length, a loop in JavaScript is cheaper than a call into Node's native string code. */
export const SHORT_STRING_LENGTH = 64;
