import { quoted } from '../../base/settings/quoted';
import {
  checkChoice,
  checkFunction,
  checkMethods,
  checkWhole,
  invalidArgument,
  isObject,
} from '../../client/arguments';
import type { Processor, ProcessorContext, RecordToForward } from '../api/processors';
import { storeViews } from '../state/store-views';
import { StreamsError } from '../streams-error';
import { headersFrom } from '../task/headers';
import { newItem, NO_HEADERS, type Item, type OperatorContext, type OperatorFactory } from '../task/operator';
import { refusePromise, type Callback } from './callbacks';

interface ProcessorPlan {
  readonly supplier: Callback;
  readonly stores: readonly string[];
  readonly keepsKeys: boolean;
}

/** What the processor is working on. Outside its calls it may neither forward nor write: that would escape the commit. */
interface Turn {
  current: Pick<Item, 'timestamp' | 'headers'> & Partial<Item>;
  isOpen: boolean;
  /** The supplier has returned. Until then it may fill its stores, but the task isn't there to forward to. */
  isStarted: boolean;
}

export function userProcessor(plan: ProcessorPlan): OperatorFactory {
  return (context) => {
    const turn: Turn = {
      current: { timestamp: Math.max(0, context.streamTimeMs()), headers: NO_HEADERS },
      isOpen: false,
      isStarted: false,
    };
    const inTurn = <Result>(current: Turn['current'], work: () => Result): Result => {
      turn.current = current;
      turn.isOpen = true;
      try {
        return refusePromise(work());
      } finally {
        turn.isOpen = false;
      }
    };
    const userContext = contextFor(plan, context, turn, inTurn);
    const processor = inTurn(turn.current, () => plan.supplier(userContext)) as Processor<unknown, unknown>;
    checkMethods(context.name, "the supplier's result", processor, ['process']);
    turn.isStarted = true;
    return {
      process(item) {
        const { key, value, timestamp, headers } = item;
        inTurn(item, () => processor.process({ key, value, timestamp, headers }));
      },
      close: () => refusePromise(processor.close?.()),
    };
  };
}

function contextFor(
  { stores, keepsKeys }: ProcessorPlan,
  context: OperatorContext,
  turn: Turn,
  inTurn: (current: Turn['current'], work: () => unknown) => unknown,
): ProcessorContext<unknown, unknown> {
  const current = (doing: string, isInTime = true): Turn['current'] => {
    if (turn.isOpen && isInTime) return turn.current;
    throw new StreamsError('INVALID_STATE', `${context.name} may ${doing} only while it processes or punctuates.`);
  };
  return {
    applicationId: context.applicationId,
    taskId: context.taskId,
    ...storeViews({
      find(name) {
        if (stores.includes(name)) return context.store(name);
        throw new StreamsError(
          'INVALID_ARGUMENT',
          `${context.name} has no store ${quoted(name)}. Name it in process().`,
        );
      },
      stamp({ spec }) {
        if (spec.isWritable) return current('write to a store').timestamp;
        throw new StreamsError('INVALID_STATE', `${quoted(spec.name)} is a table's store, and can only be read.`);
      },
    }),
    forward(record: RecordToForward<unknown, unknown>) {
      const cause = current('forward', turn.isStarted);
      if (!isObject(record) || !('value' in record)) throw invalidArgument('forward', 'it takes { key, value }.');
      const { key, value, timestamp, headers = cause.headers } = record;
      if (keepsKeys && 'key' in cause && key !== cause.key)
        throw new TypeError("processValues can't change a key. Use process");
      const time = timestamp === undefined ? cause.timestamp : checkWhole('forward', 'timestamp', timestamp);
      context.forward(newItem(key, value, time, headers === cause.headers ? cause.headers : headersFrom(headers)));
    },
    schedule(intervalMs, type, punctuate) {
      checkWhole('schedule', 'intervalMs', intervalMs, 1);
      checkChoice('schedule', 'the type', type, ['stream-time', 'wall-clock-time']);
      checkFunction('schedule', 'its last argument', punctuate);
      return context.schedule(intervalMs, type, (timestamp) =>
        inTurn({ timestamp, headers: NO_HEADERS }, () => punctuate(timestamp)),
      );
    },
    recordMetadata() {
      const input = context.input();
      return input && { topic: input.topic, partition: input.partition, offset: input.offset };
    },
    currentStreamTimeMs: () => context.streamTimeMs(),
    currentSystemTimeMs: () => context.wallClockMs(),
    commit: () => context.requestCommit(),
  };
}
