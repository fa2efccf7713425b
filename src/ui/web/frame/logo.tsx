import type { VNode } from 'preact';

export function Logo(): VNode {
  return (
    <>
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d="M3 7q3-3 6 0t6 0 6 0M3 12.5q3-3 6 0t6 0 6 0M3 18q3-3 6 0t6 0 6 0" />
      </svg>
      <span>Millrace</span>
    </>
  );
}
