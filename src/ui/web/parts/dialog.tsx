import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { asFailure } from '../calls';
import { visible } from '../format';
import { useSession } from '../frame/session';
import { Field } from './field';
import { Name } from './name';

interface FormDialogProps {
  readonly title: string;
  readonly submitLabel: string;
  readonly isDestructive?: boolean;
  /** What must be typed first, for what can't be undone. */
  readonly confirmText?: string;
  readonly isWide?: boolean;
  readonly canSubmit?: boolean;
  /** The dialog closes when this resolves. If it rejects, the dialog stays as it is and shows why. */
  readonly onSubmit: () => Promise<unknown>;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

export function FormDialog(props: FormDialogProps): VNode {
  const { title, submitLabel, isDestructive, confirmText, isWide, canSubmit = true, onSubmit, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [typed, setTyped] = useState('');
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const isAllowed = canSubmit && !isBusy && (confirmText === undefined || typed === confirmText);
  const submit = async (): Promise<void> => {
    setBusy(true);
    setProblem(undefined);
    try {
      await onSubmit();
      dialog.current?.close();
    } catch (error) {
      setProblem(asFailure(error).message);
      setBusy(false);
    }
  };
  return (
    <dialog
      ref={dialog}
      class={isWide ? 'wide' : ''}
      aria-labelledby={titleId}
      onCancel={(event) => isBusy && event.preventDefault()}
      onClose={onClose}
    >
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (isAllowed) void submit();
        }}
      >
        <h2 id={titleId}>{visible(title)}</h2>
        {props.children}
        {confirmText !== undefined && (
          <Field
            label={
              <>
                Type{' '}
                <code class="to-type">
                  <Name text={confirmText} />
                </code>{' '}
                to confirm
              </>
            }
          >
            <input autocomplete="off" value={typed} onInput={({ currentTarget }) => setTyped(currentTarget.value)} />
          </Field>
        )}
        {problem !== undefined && (
          <p class="banner bad" role="alert">
            {visible(problem)}
          </p>
        )}
        <div class="dialog-buttons">
          <button type="button" disabled={isBusy} onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class={isDestructive ? 'danger' : 'primary'} disabled={!isAllowed}>
            {isBusy && <span class="spinner" />}
            {submitLabel}
          </button>
        </div>
      </form>
    </dialog>
  );
}

interface ChangeButtonProps {
  readonly label: string;
  /** For a button that is repeated in each row. */
  readonly fullLabel?: string;
  readonly look?: 'primary' | 'quiet' | 'risky';
  /** Why it can't be used now. */
  readonly obstacle?: string | undefined;
  readonly dialog: (close: () => void) => ComponentChildren;
}

/** Opens the dialog of a change. The server refuses changes in a read-only console, and this spares the attempt. */
export function ChangeButton({ label, fullLabel, look, obstacle, dialog }: ChangeButtonProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const reason = useSession().isReadOnly ? 'This console is read-only' : obstacle;
  return (
    <>
      <button
        type="button"
        class={look}
        aria-label={fullLabel}
        disabled={reason !== undefined}
        title={reason}
        onClick={() => setOpen(true)}
      >
        {label}
      </button>
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}
