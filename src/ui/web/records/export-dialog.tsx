import type { VNode } from 'preact';
import { exportUrl, type Selection } from '../../api/records';
import { call } from '../calls';
import { FormDialog } from '../parts/dialog';
import { announce } from '../parts/notices';
import { RangeFields, useRange } from './range-fields';
import { downloadFrom } from './viewers/take-away';

export function ExportDialog({ shown, onClose }: { readonly shown: Selection; readonly onClose: () => void }): VNode {
  const range = useRange(shown);
  const { selection } = range;
  const start = async (): Promise<void> => {
    if (selection === undefined) return;
    // A browser wouldn't show why a download was refused, so one step is tried here first.
    const [unread] = (await call('searchRecords', { ...selection, toward: 'newer', cursor: null })).unread;
    if (unread) throw new Error(`Partition ${unread.partitions[0] ?? ''} can't be read. ${unread.reason}`);
    downloadFrom(exportUrl(selection), `${shown.topic}.ndjson`);
    announce("The export has begun. The browser's downloads show how far it is.");
  };
  return (
    <FormDialog
      title={`Export ${shown.topic}`}
      submitLabel="Download NDJSON"
      canSubmit={selection !== undefined}
      onSubmit={start}
      onClose={onClose}
    >
      <RangeFields range={range} />
      <p class="muted">
        The file has a line for each record, with its key, value and headers. <code>millrace import</code> reads it. The
        partition and the search are those of the page.
      </p>
    </FormDialog>
  );
}
