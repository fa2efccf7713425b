import { extname } from 'node:path';
import { messageOf } from '../../../base/millrace-error';
import { dumpOffsetIndex, dumpTimeIndex, type IndexPlan } from './indexes';
import { dumpAborts, dumpSnapshot } from './producer-files';
import { ReadOnlyFile } from './read-only-file';
import type { Report } from './report';
import { dumpSegment, type SegmentPlan } from './segment';

type Plan = SegmentPlan & IndexPlan;

const DUMPERS: Readonly<Partial<Record<string, (file: ReadOnlyFile, report: Report, plan: Plan) => Promise<void>>>> = {
  '.log': dumpSegment,
  '.index': dumpOffsetIndex,
  '.timeindex': dumpTimeIndex,
  '.txnindex': dumpAborts,
  '.snapshot': dumpSnapshot,
  '.checkpoint': () => Promise.reject(new Error("It is a KRaft snapshot, which only Kafka's own tool reads.")),
};

/** What goes wrong is reported, so that the next file gets its turn. */
export async function dumpFile(plan: Plan, report: Report): Promise<void> {
  report.say(`Dumping ${report.path}`);
  let file: ReadOnlyFile | undefined;
  try {
    file = await ReadOnlyFile.open(report.path, report.stopSignal);
    const dump = DUMPERS[extname(report.path)];
    if (dump === undefined) report.warn('Passed over, as it is no .log, .index, .timeindex, .txnindex or .snapshot.');
    else await dump(file, report, plan);
  } catch (error) {
    if (error !== report.stopSignal.reason) report.fail(messageOf(error));
  } finally {
    await file?.close();
  }
  await report.finish();
}
