import type { ComponentChildren, VNode } from 'preact';
import type { CallFailure } from '../calls';
import { visible } from '../format';
import type { Asked } from '../use-answer';

interface LoadedProps<Answer> {
  readonly asked: Asked<Answer>;
  readonly children: (answer: Answer) => ComponentChildren;
}

/** In an outage the last figures stay on the page, under a line that says that they are old. */
export function Loaded<Answer>({ asked, children }: LoadedProps<Answer>): VNode {
  const { answer, failure, isOutdated, reload } = asked;
  if (answer === undefined) return failure ? <Failed failure={failure} retry={reload} /> : <Loading />;
  return (
    <div class="stack" aria-busy={isOutdated}>
      {failure && (
        <p class="banner bad" role="alert">
          <strong>This is no longer up to date.</strong> {visible(failure.message)}
        </p>
      )}
      {children(answer)}
    </div>
  );
}

export function Loading({ label = 'Loading…' }: { readonly label?: string }): VNode {
  return (
    <div class="state loading" role="status">
      <span class="spinner" />
      {label}
    </div>
  );
}

export function Failed({ failure, retry }: { readonly failure: CallFailure; readonly retry: () => void }): VNode {
  return (
    <div class="state failed" role="alert">
      <strong>{failure.code === 'NOT_FOUND' ? 'Not found' : "This couldn't be loaded"}</strong>
      <p>{visible(failure.message)}</p>
      <button type="button" onClick={retry}>
        Try again
      </button>
    </div>
  );
}

/** The children say what to do about it. */
export function Empty({ title, children }: { readonly title: string; readonly children?: ComponentChildren }): VNode {
  return (
    <div class="state">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}
