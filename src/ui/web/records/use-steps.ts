import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { asFailure, type CallFailure } from '../calls';

interface Steps<State> {
  /** After the last step that was answered. */
  readonly state: State;
  readonly isRunning: boolean;
  /** Of the call that ended the last run. */
  readonly failure: CallFailure | undefined;
  /** Does nothing while a run is under way. */
  readonly run: (from?: State) => void;
  readonly stop: () => void;
}

/**
 * Long work as a series of short calls, begun at once and stopped when the component goes. A step that changes the
 * cluster should ignore its signal: it is then waited for, and its outcome is kept.
 */
export function useSteps<State>(
  first: State,
  step: (state: State, signal: AbortSignal) => Promise<State>,
  goesOn: (state: State) => boolean,
): Steps<State> {
  const [state, setState] = useState(first);
  const [isRunning, setRunning] = useState(true);
  const [failure, setFailure] = useState<CallFailure>();
  // One for each step, as listeners would pile up on one that lasted for a tail of hours.
  const underWay = useRef<AbortController | null>(null);

  const runFrom = async (from: State): Promise<void> => {
    let latest = from;
    setState(from);
    setRunning(true);
    setFailure(undefined);
    try {
      do {
        underWay.current = new AbortController();
        latest = await step(latest, underWay.current.signal);
        setState(latest);
      } while (!underWay.current.signal.aborted && goesOn(latest));
    } catch (error) {
      if (error !== underWay.current?.signal.reason) setFailure(asFailure(error));
    }
    underWay.current = null;
    setRunning(false);
  };
  const run = (from = state): void => {
    if (underWay.current === null) void runFrom(from);
  };
  const stop = (): void => underWay.current?.abort();
  useLayoutEffect(() => {
    run();
    return stop;
  }, []);
  return { state, isRunning, failure, run, stop };
}
