import { required } from '../../../base/assert';
import { quoted } from '../../../base/settings/quoted';
import { outcomesOf, successesOf } from '../../../client/admin/outcomes';
import type { Admin } from '../../../client/api/admin';
import type { ResetOffset, ResetTarget } from '../../../client/api/admin-groups';
import type { PartitionSelection } from '../../../client/api/admin-topics';
import { comparePartitions, nameOf } from '../../../client/partitions';
import { reportFailures } from '../../shell/failures';
import type { Terminal } from '../../shell/terminal';
import type { SavedOffset } from './offsets-file';

export type Destination = ResetTarget | 'current';

/** Works out one group's new offsets, and changes nothing. */
export class ResetPlanner {
  constructor(
    private readonly admin: Admin,
    private readonly terminal: Terminal,
    private readonly groupId: string,
  ) {}

  /** Undefined, with the failures reported, unless every partition has its offset. */
  async plan(partitions: PartitionSelection, to: Destination): Promise<ResetOffset[] | undefined> {
    const plan = await this.dryRun(partitions, to === 'current' ? 'latest' : to);
    if (to === 'current') return plan?.map((each) => ({ ...each, offset: each.previousOffset ?? each.offset }));
    if (plan === undefined || typeof to === 'string') return plan;
    if ('timestamp' in to) await this.warnOfEnds(plan);
    else
      for (const each of plan)
        this.warnIfMoved(each, 'offset' in to ? to.offset : (each.previousOffset ?? 0) + to.shiftBy);
    return plan;
  }

  async planSaved(lines: readonly SavedOffset[]): Promise<ResetOffset[] | undefined> {
    const saved = [...lines].sort(comparePartitions);
    const places = new Map(saved.map((each) => [nameOf(each), each.place]));
    const starts = await this.dryRun(saved, 'earliest', places);
    const ends = starts && (await this.dryRun(saved, 'latest', places));
    return ends?.map((end, index) => {
      const wanted = required(saved[index], 'a line').offset;
      const planned = { ...end, offset: Math.max(starts?.[index]?.offset ?? 0, Math.min(wanted, end.offset)) };
      this.warnIfMoved(planned, wanted);
      return planned;
    });
  }

  private async dryRun(
    partitions: PartitionSelection,
    to: ResetTarget,
    places?: ReadonlyMap<string, string>,
  ): Promise<ResetOffset[] | undefined> {
    const outcomes = await outcomesOf(this.admin.resetGroupOffsets(this.groupId, to, { partitions, dryRun: true }));
    const leadOf = (item: string): string =>
      `${places?.get(item) ?? `Group ${quoted(this.groupId)} is left as it is`}: `;
    const plan = reportFailures(this.terminal, outcomes, leadOf);
    return plan.length === outcomes.length ? plan : undefined;
  }

  private warnIfMoved(planned: ResetOffset, wanted: number): void {
    if (planned.offset === wanted) return;
    const edge = planned.offset < wanted ? 'end' : 'start';
    this.warn(planned, `has no offset ${wanted}`, edge);
  }

  private async warnOfEnds(plan: readonly ResetOffset[]): Promise<void> {
    const ends = successesOf(await outcomesOf(this.admin.listOffsets(plan, 'latest')));
    const endByName = new Map(ends.map((each) => [nameOf(each), each.offset]));
    for (const each of plan) {
      if (each.offset === endByName.get(nameOf(each))) this.warn(each, 'has no record that late', 'end');
    }
  }

  private warn(planned: ResetOffset, problem: string, edge: string): void {
    this.terminal.warn(
      `${nameOf(planned)} ${problem}, so group ${quoted(this.groupId)} gets its ${edge}, ${planned.offset}.`,
    );
  }
}
