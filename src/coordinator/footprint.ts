/** About what each takes on the heap, before its text. */
export const GROUP_BYTES = 2048;
export const OFFSET_BYTES = 256;
export const MEMBER_BYTES = 1024;

/**
 * The memory that one partition's state takes. The two kinds are limited apart, so that a heap of abandoned groups
 * can't keep the members of the others from joining.
 */
export interface Footprint {
  groupsAndOffsets: number;
  members: number;
}
