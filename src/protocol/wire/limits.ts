/** Classic strings have a 16-bit length, and Kafka holds compact ones to the same. */
export const MAX_STRING_BYTES = 32_767;

/** UTF-8 takes up to three bytes for one UTF-16 unit, and so does the mark that replaces one invalid byte. */
export const ALWAYS_FITTING_STRING_LENGTH = Math.floor(MAX_STRING_BYTES / 3);

/**
 * Array elements and tagged fields in one request, at all depths together.
 * A two-byte element decodes to an object many times its size, so the frame's limit alone wouldn't bound memory.
 */
export const MAX_REQUEST_ELEMENTS = 1_000_000;

/** Up to this length, a loop in JavaScript is cheaper than a call into Node's native string code. */
export const SHORT_STRING_LENGTH = 64;
