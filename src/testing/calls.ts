import { checkWait } from '../client/arguments';
import { ClientError, closedError } from '../client/client-error';
import type { WaitOptions } from './api/records';
import type { Command, InputOf, OutputOf } from './engine/commands';
import type { CallOptions, EngineLink } from './engine/engine';
import { areTimersFake, FAKE_TIMERS_PROBLEM } from './fake-timers';

export interface CallRules {
  readonly needsRealTimers: boolean;
  readonly waitTimeoutMs: number;
}

/** The test's end of an engine. Once closed it lets go of that, since a suite may keep its clusters to the end. */
export class Calls {
  private closing: Promise<void> | undefined;

  constructor(
    private link: EngineLink | undefined,
    private readonly rules: CallRules,
  ) {}

  /** `others` are the names that the options may have besides. */
  readonly waitOf = (
    caller: string,
    options: WaitOptions,
    others: readonly string[] = [],
  ): { timeoutMs: number; signal: AbortSignal | undefined } => {
    const { timeoutMs = this.rules.waitTimeoutMs, signal } = checkWait(caller, options, others);
    return { timeoutMs, signal };
  };

  /** Makes an error anew, so that its stack leads to the line of the test that waited, and not into the engine. */
  readonly call = async <Name extends Command>(
    name: Name,
    input: InputOf<Name>,
    options?: CallOptions,
  ): Promise<OutputOf<Name>> => {
    if (this.link === undefined) throw closedError('cluster');
    if (this.rules.needsRealTimers && areTimersFake())
      throw new ClientError('INVALID_STATE', `This test's ${FAKE_TIMERS_PROBLEM}`);
    try {
      return await this.link.call(name, input, options);
    } catch (error) {
      const signal = options?.signal;
      if (signal?.aborted) throw new ClientError('ABORTED', 'The signal ended the wait.', { cause: signal.reason });
      throw error instanceof ClientError ? new ClientError(error.code, error.message) : error;
    }
  };

  readonly close = async (): Promise<void> => {
    this.closing ??= this.link?.close();
    this.link = undefined;
    await this.closing;
  };
}
