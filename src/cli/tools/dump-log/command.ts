import { Option, type Command } from 'commander';
import { isGiven, MAX_INT32, needed, wholeNumber } from '../../shell/options';
import type { Terminal } from '../../shell/terminal';
import { contentDecoder, DECODER_CLASSES, type DecoderFlags } from './content-decoders';
import { dumpFile } from './dump-file';
import { Report } from './report';

const EXAMPLES = `
It only reads, and needs no broker. It exits with 1 if it finds damage.

Examples:
  millrace dump-log --files orders-0/00000000000000000000.log --print-data-log
  millrace dump-log --files orders-0/*index --verify-index-only
  millrace dump-log --files __consumer_offsets-7/*.log --offsets-decoder --skip-record-metadata`;

/** For topics that only Apache Kafka has. */
const REFUSED_DECODERS = {
  '--cluster-metadata-decoder': 'KRaft metadata',
  '--remote-log-metadata-decoder': 'the metadata of tiered storage',
  '--share-group-state-decoder': 'the state of share groups',
};

interface Flags extends DecoderFlags {
  readonly files?: string[];
  readonly deepIteration?: boolean;
  readonly skipRecordMetadata?: boolean;
  readonly maxBytes?: number;
  readonly verifyIndexOnly?: boolean;
  readonly indexSanityCheck?: boolean;
  readonly json?: boolean;
}

export function define(command: Command, terminal: Terminal): void {
  const classes = Object.keys(DECODER_CLASSES).join(', ');
  const classFlags = ['keyDecoderClass', 'valueDecoderClass'];
  command
    .option('--files <files...>', '.log, .index, .timeindex, .txnindex and .snapshot files, between commas or spaces')
    .option('--deep-iteration', 'add a line for each record')
    .option('--print-data-log', 'the same, with its key and value')
    .option('--skip-record-metadata', "leave each record's offset, time, sizes and headers out of its line")
    .option('--max-bytes <bytes>', 'read only the batches in the first so many bytes', wholeNumber(0, MAX_INT32))
    .option('--verify-index-only', 'compare each index with its segment, and print no entries')
    .option('--index-sanity-check', 'check only the length and order of each index')
    .addOption(new Option('--offsets-decoder', 'decode records of __consumer_offsets').conflicts(classFlags))
    .addOption(
      new Option('--transaction-log-decoder', 'decode records of __transaction_state').conflicts([
        'offsetsDecoder',
        ...classFlags,
      ]),
    )
    .option('--key-decoder-class [name]', `how to print keys: ${classes}`)
    .option('--value-decoder-class [name]', 'the same for values')
    .option('--max-message-size <bytes>', 'not needed: indexes are checked at any batch size', wholeNumber(0))
    .option('--json', 'print a line of JSON for each batch, record or entry')
    .addHelpText('after', EXAMPLES)
    .action(async (flags: Flags) => {
      for (const [flag, content] of Object.entries(REFUSED_DECODERS)) {
        if (isGiven(command, flag)) throw new Error(`${flag} is for ${content}, which only Kafka's own tool decodes.`);
      }
      await dumpFiles(flags, terminal);
    });
  for (const flag of Object.keys(REFUSED_DECODERS)) command.addOption(new Option(flag).hideHelp());
}

async function dumpFiles(flags: Flags, terminal: Terminal): Promise<void> {
  const paths = needed(flags.files, '--files', 'dump-log').flatMap((list) => list.split(',').filter(Boolean));
  if (paths.length === 0) throw new Error('--files names no file.');
  const decodeContent = contentDecoder(flags);
  const plan = {
    showsRecords: decodeContent !== undefined || flags.deepIteration === true,
    showsRecordMetadata: !flags.skipRecordMetadata,
    decodeContent,
    maxBytes: flags.maxBytes ?? MAX_INT32,
    indexCheck: flags.indexSanityCheck ? 'sanity' : flags.verifyIndexOnly ? 'verify' : 'print',
  } as const;
  const stopSignal = terminal.stopSignal();
  for (const path of paths) {
    if (stopSignal.aborted) break;
    // Kafka's tool prints the path with single slashes.
    await dumpFile(plan, new Report(terminal, path.replace(/\/+/g, '/'), flags.json === true));
  }
  // Exit code 0 says that the files are sound. A reader that closes the pipe has seen what it wanted.
  if (stopSignal.aborted && !terminal.isOutputClosed) throw new Error('Stopped before all of the files were checked.');
}
