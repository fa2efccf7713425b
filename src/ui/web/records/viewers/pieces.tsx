import type { VNode } from 'preact';
import { count } from '../../format';

interface PiecesProps {
  /** What is counted, as "Lines". */
  readonly unit: string;
  readonly start: number;
  readonly perPiece: number;
  readonly totalCount: number;
  readonly setStart: (start: number) => void;
}

/** Moves through what is too large to show at once. */
export function Pieces({ unit, start, perPiece, totalCount, setStart }: PiecesProps): VNode | null {
  if (totalCount <= perPiece) return null;
  const lastStart = Math.floor((totalCount - 1) / perPiece) * perPiece;
  const moves = { First: 0, Previous: start - perPiece, Next: start + perPiece, Last: lastStart };
  return (
    <div class="row pieces">
      <span class="muted">
        {unit} {count(start + 1)}–{count(Math.min(start + perPiece, totalCount))} of {count(totalCount)}
      </span>
      {Object.entries(moves).map(([label, to]) => (
        <button
          key={label}
          type="button"
          disabled={to < 0 || to > lastStart || to === start}
          onClick={() => setStart(to)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
