import { useCallback, useEffect, useState } from 'preact/hooks';
import type { AnswerOf, AskOf, QueryName } from '../api/calls';
import { asFailure, call, type CallFailure } from './calls';

export const REFRESH_MS = 2000;

export interface Asked<Answer> {
  /** After a failure, the last one that came. */
  readonly answer: Answer | undefined;
  readonly failure: CallFailure | undefined;
  /** The answer is to an earlier question, and the new one is under way. */
  readonly isOutdated: boolean;
  readonly reload: () => void;
}

interface Arrived<Answer> {
  readonly question?: string;
  readonly answer?: Answer | undefined;
  readonly failure?: CallFailure;
}

/** Asks now, whenever `ask` changes, and `refreshMs` after each answer while the tab is visible. */
export function useAnswer<Name extends QueryName>(
  name: Name,
  ask: AskOf<Name>,
  refreshMs = Infinity,
): Asked<AnswerOf<Name>> {
  const question = JSON.stringify([name, ask]);
  const [arrived, setArrived] = useState<Arrived<AnswerOf<Name>>>({});
  const [reloads, setReloads] = useState(0);

  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    let timer: number | undefined;
    const askWhenVisible = (): void => {
      if (document.hidden) document.addEventListener('visibilitychange', askWhenVisible, { once: true, signal });
      else void askNow();
    };
    const askNow = async (): Promise<void> => {
      try {
        const answer = await call(name, ask, signal);
        if (!signal.aborted) setArrived({ question, answer });
      } catch (error) {
        if (signal.aborted) return;
        const failure = asFailure(error);
        setArrived((last) => ({ question, failure, answer: last.question === question ? last.answer : undefined }));
      }
      if (refreshMs !== Infinity && !signal.aborted) timer = setTimeout(askWhenVisible, refreshMs);
    };
    void askNow();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [question, refreshMs, reloads]);

  const isOutdated = arrived.question !== question;
  const reload = useCallback(() => setReloads((count) => count + 1), []);
  return { answer: arrived.answer, failure: isOutdated ? undefined : arrived.failure, isOutdated, reload };
}
