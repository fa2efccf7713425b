import type { ConsumerRecord } from '../../client/api/common';
import { recordToJson } from '../../client/record-json';
import { printable } from '../../platform/logger';

/** A line of an export, with nothing in it that a terminal would act on. */
export function jsonLine(record: ConsumerRecord): string {
  return `${printable(JSON.stringify(recordToJson(record)))}\n`;
}
