import { Backoff } from '../../base/backoff';
import { messageOf } from '../../base/millrace-error';
import { unlessAborted } from '../../base/unless-aborted';
import { ClientError, hasCode, mayRetry } from '../../client/client-error';
import { seek } from '../../client/consumer/cursors';
import type { DirectReader } from '../../client/consumer/direct-reader';
import { yieldTurn } from '../../ports/clock';
import type { KeyedStore } from '../state/keyed-store';
import { StreamsError } from '../streams-error';
import { topicName } from '../topology/graph';
import { Alarm } from './alarm';
import { CommitCycle } from './commit-cycle';
import type { GroupAssignor } from './group-assignor';
import { Outlet } from './outlet';
import type { RuntimeParts } from './parts';
import { CALLER } from './settings';
import { KEEP_IDLE_STATE_MS, TaskSet, type RunningTask } from './task-set';

/** After this, the network, the heartbeats and the rest of the program get their turn. */
const SLICE_MS = 10;
/** Between two looks at the clock. */
const RECORDS_PER_TURN = 50;
const LEAVE_TIMEOUT_MS = 5000;
const MAX_HELD_OUTPUTS = 10_000;

/** The group or a broker has gone on without us. What was committed stands, and the rest can be done again. */
function mayRecoverFrom(error: unknown): boolean {
  const ofGroup = hasCode(error, 'NOT_ASSIGNED', 'UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION', 'REBALANCE_IN_PROGRESS');
  const ofTransaction = hasCode(
    error,
    'TRANSACTION_ABORTED',
    'TRANSACTION_ABORTABLE',
    'COMMIT_UNKNOWN',
    'INVALID_TXN_STATE',
  );
  const ofProducer = hasCode(
    error,
    'PRODUCER_FENCED',
    'INVALID_PRODUCER_EPOCH',
    'INVALID_PRODUCER_ID_MAPPING',
    'UNKNOWN_PRODUCER_ID',
    'OUT_OF_ORDER_SEQUENCE_NUMBER',
  );
  return mayRetry(error) || ofGroup || ofTransaction || ofProducer;
}

function missingTopicIn(error: unknown): StreamsError | undefined {
  for (let cause = error; cause instanceof ClientError; cause = cause.cause) {
    if (cause.code === 'UNKNOWN_TOPIC_OR_PARTITION') return new StreamsError('MISSING_TOPIC', cause.message, { cause });
  }
  return undefined;
}

interface LoopParts {
  readonly assignor: GroupAssignor;
  readonly globalStores: readonly KeyedStore[];
  /** Asks it to commit and end. */
  readonly closing: AbortSignal;
  /** Ends it without a commit, with the signal's reason. */
  readonly failing: AbortController;
  readonly onSettled: (isSettled: boolean) => void;
}

/** The one loop that feeds, commits, starts and ends the tasks, so that none of these can overlap. */
export class ProcessingLoop {
  readonly tasks: TaskSet;
  readonly commits: CommitCycle;
  processedCount = 0;
  /** The tasks have ended after a setback, and those that are still ours aren't listed yet. */
  isRecovering = false;
  private readonly alarm: Alarm;
  private readonly reader: DirectReader;
  private readonly transactionalId: string | undefined;
  private readonly backoff = new Backoff(100, 5000);
  private isAssignmentStale = true;
  /** Each lets a rebalance go on, once the tasks that it takes have ended. */
  private rebalances: (() => void)[] = [];
  private turn = 0;
  private cleanedAtMs = -Infinity;

  constructor(
    private readonly parts: RuntimeParts,
    private readonly loop: LoopParts,
  ) {
    const { client, settings, topology, host } = parts;
    const { applicationId } = settings;
    const alarm = (this.alarm = new Alarm(host.clock));
    const onFailure = (error: unknown): void => loop.failing.abort(error);
    const untilHandled = (): Promise<void> =>
      new Promise((resolve) => {
        this.rebalances.push(resolve);
        alarm.ring();
      });
    this.reader = client.reader(
      {
        ...settings.consumer,
        groupId: applicationId,
        groupProtocol: 'classic',
        partitionAssignmentStrategy: ['cooperative-sticky'],
        topics: topology.subTopologies.flatMap(({ sourceTopics }) =>
          sourceTopics.map((ref) => topicName(ref, applicationId)),
        ),
        onPartitionsAssigned: () => this.noteAssigned(),
        onPartitionsRevoked: untilHandled,
        onPartitionsLost: untilHandled,
      },
      { caller: `${CALLER}: consumer`, assignor: loop.assignor, onChange: alarm.ring, onFailure },
    );
    this.tasks = new TaskSet(this.reader, parts, (failure) => (failure ? onFailure(failure.error) : alarm.ring()));
    this.commits = new CommitCycle(this.reader, parts, loop.failing.signal);
    this.transactionalId = settings.isExactlyOnce
      ? `${applicationId}-${host.random.bytes(12).toString('hex')}`
      : undefined;
    for (const signal of [loop.closing, loop.failing.signal]) signal.addEventListener('abort', alarm.ring);
  }

  /** Resolves after a clean close. Either way, the tasks have ended and the group is left. */
  async run(): Promise<void> {
    const { closing, failing } = this.loop;
    const leaveWait = { timeoutMs: LEAVE_TIMEOUT_MS, signal: failing.signal };
    try {
      while (!(await this.runUntilTrouble())) {
        this.loop.onSettled(false);
        await this.pause();
        if (closing.aborted) return;
      }
      await this.commits.purge(leaveWait);
    } finally {
      this.releaseRebalances();
      await this.reader.close(failing.signal.aborted ? { timeoutMs: LEAVE_TIMEOUT_MS / 5 } : leaveWait);
    }
  }

  /** A close or a failure cuts it short. */
  private async pause(): Promise<void> {
    const { clock } = this.parts.host;
    const { closing, failing } = this.loop;
    const untilMs = clock.monotonicMs() + this.backoff.nextMs();
    while (clock.monotonicMs() < untilMs && !closing.aborted && !failing.signal.aborted) {
      await this.alarm.sleep(untilMs - clock.monotonicMs());
    }
  }

  /** True after a clean close. False after a setback: all that wasn't committed is then undone. */
  private async runUntilTrouble(): Promise<boolean> {
    const { tasks, parts } = this;
    const { closing, failing } = this.loop;
    const outlet = new Outlet(parts, this.transactionalId, this.alarm.ring);
    const stopSending = (): void => void outlet.close();
    failing.signal.addEventListener('abort', stopSending);
    try {
      await unlessAborted(unlessAborted(outlet.start(), closing), failing.signal).catch((error: unknown) => {
        if (!closing.aborted) throw error;
      });
      if (!closing.aborted) this.reader.start();
      while (!closing.aborted) await this.step(outlet);
      await this.commit(outlet, tasks.running);
      return true;
    } catch (error) {
      failing.signal.throwIfAborted();
      const missingTopic = missingTopicIn(error);
      if (missingTopic !== undefined || !mayRecoverFrom(error)) throw missingTopic ?? error;
      parts.host.logger.warn('The work since the last commit is undone, and will be done again', {
        cause: messageOf(error),
      });
      return false;
    } finally {
      failing.signal.removeEventListener('abort', stopSending);
      this.isRecovering = true;
      await Promise.all([outlet.close(), tasks.remove([...tasks.all.values()])]);
      this.isAssignmentStale = true;
      this.releaseRebalances();
    }
  }

  private async step(outlet: Outlet): Promise<void> {
    const { tasks, commits, reader, loop } = this;
    const { clock } = this.parts.host;
    loop.failing.signal.throwIfAborted();
    outlet.check();
    if (this.isAssignmentStale || this.rebalances.length > 0) return this.followAssignment(outlet);
    tasks.advance(loop.globalStores, outlet.send);
    const isSettled =
      loop.assignor.missingTopics.length === 0 &&
      reader.isSettled &&
      tasks.running.length === tasks.all.size &&
      reader.cursors.every(({ isOpen }) => isOpen);
    loop.onSettled(isSettled);
    const hasWorked = this.process(outlet);
    const nowMs = clock.monotonicMs();
    const commitAtMs = commits.dueAtMs(tasks.running, outlet);
    if (commitAtMs <= nowMs) {
      await this.commit(outlet);
      await yieldTurn(clock);
    } else if (this.isPushDue(outlet)) {
      await unlessAborted(outlet.push(), loop.failing.signal);
      await yieldTurn(clock);
    } else if (hasWorked) {
      await yieldTurn(clock);
    } else if (isSettled && nowMs - this.cleanedAtMs >= KEEP_IDLE_STATE_MS / 2) {
      this.cleanedAtMs = nowMs;
      await tasks.removeIdleState();
    } else if (!loop.closing.aborted) {
      await this.idle(commitAtMs - nowMs);
    }
    return undefined;
  }

  /** A commit waits for async calls, and a transaction that had begun by then could time out meanwhile. */
  private isPushDue({ unsentCount }: Outlet): boolean {
    const holdsBack = this.transactionalId !== undefined && this.tasks.running.some(({ task }) => task.hasAsyncSteps);
    return unsentCount > (holdsBack ? MAX_HELD_OUTPUTS : 0);
  }

  private async followAssignment(outlet: Outlet): Promise<void> {
    const { tasks, reader } = this;
    const waiting = this.rebalances.length;
    const outdated = tasks.outdated();
    if (outdated.length > 0) {
      this.loop.onSettled(false);
      if (outdated.some(({ cursors }) => cursors.some(({ stage }) => stage === 'gone'))) {
        throw new ClientError('NOT_ASSIGNED', 'The group went on without this instance.');
      }
      await this.commit(outlet, outdated);
      await tasks.remove(outdated);
    }
    for (const release of this.rebalances.splice(0, waiting)) release();
    // The cursors open, or go, just after their callback.
    await yieldTurn(this.parts.host.clock);
    this.isAssignmentStale = tasks.outdated().length > 0;
    tasks.addNew();
    this.isRecovering = false;
    if (reader.cursors.some(({ isOpen }) => !isOpen)) this.isAssignmentStale = true;
  }

  private noteAssigned(): void {
    this.isAssignmentStale = true;
    if (this.parts.settings.consumer.autoOffsetReset !== 'none') return;
    // A repartition topic has no offset at first, and that is no fault. Its task moves on to the offset if there is one.
    for (const cursor of this.reader.cursors) {
      if (cursor.stage === 'new' && this.commits.repartitionTopics.has(cursor.topic)) seek(cursor, 'earliest');
    }
  }

  private releaseRebalances(): void {
    for (const release of this.rebalances.splice(0)) release();
  }

  private async commit(outlet: Outlet, leaving?: readonly unknown[]): Promise<void> {
    await this.commits.commit(this.tasks.running, outlet, leaving);
    this.backoff.reset();
  }

  /** Gives the tasks turns for one slice of time. True if any had something to do. */
  private process(outlet: Outlet): boolean {
    const { running } = this.tasks;
    const { clock } = this.parts.host;
    const startMs = clock.monotonicMs();
    for (const { task } of running) task.punctuate();
    let hasWorked = false;
    for (let idleTurns = 0, nowMs = startMs; idleTurns < running.length && nowMs - startMs < SLICE_MS;) {
      const run = running[this.turn++ % running.length] as RunningTask;
      if (!this.giveTurn(run, nowMs)) {
        idleTurns++;
        continue;
      }
      [hasWorked, idleTurns, nowMs] = [true, 0, clock.monotonicMs()];
      if (outlet.failure !== undefined || run.task.wantsCommit) break;
    }
    return hasWorked;
  }

  private giveTurn({ task, inputs }: RunningTask, nowMs: number): boolean {
    const hadBacklog = task.hasBacklog;
    task.work();
    let count = 0;
    while (count < RECORDS_PER_TURN && task.isReady && inputs.feed(task, nowMs)) count++;
    this.processedCount += count;
    return count > 0 || hadBacklog || task.hasBacklog;
  }

  private async idle(untilCommitMs: number): Promise<void> {
    const { clock } = this.parts.host;
    let sleepMs = Math.min(untilCommitMs, KEEP_IDLE_STATE_MS);
    for (const { task, inputs } of this.tasks.running) {
      const untilInputMs = task.isReady ? inputs.waitsUntilMs - clock.monotonicMs() : Infinity;
      sleepMs = Math.min(sleepMs, task.nextPunctuationMs - clock.nowMs(), untilInputMs);
      if (task.hasCallsRunning) void task.callProgress().then(this.alarm.ring);
    }
    await this.alarm.sleep(sleepMs);
  }
}
