import { Hono } from 'hono';
import * as v from 'valibot';
import type { RecordCalls } from '../api/records';
import { change, type Cluster, type Handlers } from '../server/handler';
import { name } from '../server/schemas';

export interface Records {
  readonly handlers: Handlers<RecordCalls>;
  readonly downloads: Hono;
  close(): Promise<void>;
}

export function openRecords({ client }: Cluster): Records {
  const producer = client.producer();
  return {
    handlers: {
      produce: change(
        v.object({ topic: name, value: v.string() }),
        ({ topic }) => topic,
        (ask) => producer.send(ask),
      ),
    },
    downloads: new Hono(),
    close: () => producer.close(),
  };
}
