import { goProgram, startJavaTransactionDriver, startPythonDriver } from '../peers/client-programs';
import { converseWith } from '../peers/conversation';
import { Program } from '../peers/program';
import type { Incoming, Source, TransactionalClient } from './commands';
import { openKafkaJs } from './kafkajs-client';

export interface TransactionalKind {
  readonly name: string;
  /** In 2, the end of each transaction bumps the producer's epoch. */
  readonly transactionVersion: 1 | 2;
  readonly groupProtocols: readonly Source['protocol'][];
  readonly open: (bootstrapServers: string) => Promise<TransactionalClient>;
}

interface RecordEvent {
  readonly event: 'record';
  readonly reader: number;
  readonly record: Incoming;
}

/** Besides the sessions' commands the program has `open` and `watch`. It knows sessions and readers by number. */
function inProgram(start: (bootstrapServers: string) => Promise<Program>): TransactionalKind['open'] {
  return async (bootstrapServers) => {
    const readers: Incoming[][] = [];
    let sessionCount = 0;
    const { call, log, close } = converseWith<RecordEvent>(await start(bootstrapServers), ({ reader, record }) => {
      readers[reader]?.push(record);
    });
    return {
      async open(plan) {
        const session = sessionCount++;
        await call('open', { session, ...plan });
        return { call: (command, args) => call(command, { session, ...args }) };
      },
      async watch(plan) {
        const records: Incoming[] = [];
        await call('watch', { reader: readers.push(records) - 1, ...plan });
        return records;
      },
      log,
      close,
    };
  };
}

export const KAFKA_CLIENTS: TransactionalKind = {
  name: 'kafka-clients',
  transactionVersion: 2,
  groupProtocols: ['classic', 'consumer'],
  open: inProgram(startJavaTransactionDriver),
};

export const CONFLUENT_KAFKA: TransactionalKind = {
  name: 'confluent-kafka',
  transactionVersion: 1,
  groupProtocols: ['classic', 'consumer'],
  open: inProgram((bootstrapServers) => startPythonDriver(bootstrapServers, 'transactions.py')),
};

export const FRANZ_GO: TransactionalKind = {
  name: 'franz-go',
  transactionVersion: 2,
  groupProtocols: ['classic', 'consumer'],
  open: inProgram(async (bootstrapServers) => new Program(await goProgram('transactions'), [bootstrapServers])),
};

export const KAFKAJS: TransactionalKind = {
  name: 'kafkajs',
  transactionVersion: 1,
  groupProtocols: ['classic'],
  open: openKafkaJs,
};
