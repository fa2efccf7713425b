import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { RedriveFailure, RedriveSource } from '../../../api/records';
import { call } from '../../calls';
import { count, countOf, visible } from '../../format';
import { announce } from '../../parts/notices';
import { paths } from '../../paths';
import { StepProgress } from '../step-progress';
import { useSteps } from '../use-steps';
import { newRedrive, planOf, redriveAfter, skippingTo, type Redrive, type RedrivePreview } from './redrive';

interface RedriveSendingStageProps {
  readonly source: RedriveSource;
  readonly preview: RedrivePreview;
  readonly setSending: (isSending: boolean) => void;
  readonly onClose: () => void;
}

export function RedriveSendingStage({ source, preview, setSending, onClose }: RedriveSendingStageProps): VNode {
  const { confirmedTopics, recordCount } = planOf(preview);
  const sentInWords = ({ sentCount }: Redrive): string =>
    `${count(sentCount)} of ${countOf(recordCount, 'record')} sent`;
  const advance = async (last: Redrive, signal: AbortSignal): Promise<Redrive> => {
    if (last.cursor === null) return last;
    const next = redriveAfter(last, await call('redrive', { ...source, confirmedTopics, cursor: last.cursor }));
    // The dialog may be gone, as after the browser's Back button.
    if (signal.aborted && next.cursor !== null) announce(`The redrive has stopped, with ${sentInWords(next)}.`);
    return next;
  };
  const steps = useSteps(newRedrive(preview), advance, ({ cursor, failure }) => cursor !== null && failure === null);
  const { state: redrive, isRunning } = steps;
  const { leftOutCount, skippedCount, deletedOffsets, failure } = redrive;
  const isDone = redrive.cursor === null;
  const skipCursor = failure?.skipCursor ?? null;

  const stopOrClose = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    setSending(isRunning);
    stopOrClose.current?.focus();
    const askFirst = (event: Event): void => event.preventDefault();
    if (isRunning) addEventListener('beforeunload', askFirst);
    return () => removeEventListener('beforeunload', askFirst);
  }, [isRunning]);
  return (
    <>
      <StepProgress label="Redrive" progress={redrive} />
      <p class={isDone ? 'banner good' : ''} role="status" aria-live={isRunning ? 'off' : 'polite'}>
        <strong>
          {isDone ? 'Done' : isRunning ? 'Sending' : 'Stopped'}: {sentInWords(redrive)}.
        </strong>
        {leftOutCount > 0 && ` ${count(leftOutCount)} left out.`}
        {skippedCount > 0 && ` ${count(skippedCount)} skipped.`}
        {deletedOffsets > 0 && ` ${countOf(deletedOffsets, 'offset')} deleted since the preview.`}
      </p>
      {failure && <FailedRecord topic={source.topic} failure={failure} />}
      {steps.failure && (
        <p class="banner bad" role="alert">
          {visible(steps.failure.message)} More may have been sent than is counted here.
        </p>
      )}
      {!isDone && !isRunning && (
        <p class="muted">Closing forgets how far it came: a new redrive would send the first records again.</p>
      )}
      <div class="dialog-buttons">
        <button ref={stopOrClose} type="button" onClick={isRunning ? steps.stop : onClose}>
          {isRunning ? 'Stop' : 'Close'}
        </button>
        {skipCursor !== null && (
          <button type="button" onClick={() => steps.run(skippingTo(redrive, skipCursor))}>
            Skip this record
          </button>
        )}
        {!isDone && !isRunning && (
          <button type="button" class="primary" onClick={() => steps.run({ ...redrive, failure: null })}>
            {(failure ?? steps.failure) ? 'Try again' : 'Continue'}
          </button>
        )}
      </div>
    </>
  );
}

function FailedRecord({ topic, failure }: { readonly topic: string; readonly failure: RedriveFailure }): VNode {
  const { partition, offset, message, doubtfulCount } = failure;
  return (
    <p class="banner bad" role="alert">
      It failed at{' '}
      <a href={paths.record(topic, partition, offset)} target="_blank">
        partition {partition}, offset {offset}
      </a>
      . {visible(message)}
      {doubtfulCount > 0 && ` ${countOf(doubtfulCount, 'record')} got no answer, and may be stored twice if you go on.`}
    </p>
  );
}
