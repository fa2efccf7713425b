import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

interface ShownTopic {
  readonly topic: string;
  /** Undefined on a record's own page, which doesn't ask. */
  readonly partitionCount: number | undefined;
  /** A record was written to it from this page. */
  readonly onWritten: () => void;
}

export const ShownTopicContext = createContext<ShownTopic | null>(null);

export function useShownTopic(): ShownTopic {
  const shown = useContext(ShownTopicContext);
  if (shown === null) throw new Error('Records are shown only within a ShownTopicContext.');
  return shown;
}
