import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { format, resolveConfig } from 'prettier';
import type { Api } from '../src/protocol/schema/api';
import { PROJECT_ROOT } from './bundle';

export const PROTOCOL_PATH = join(PROJECT_ROOT, 'docs/protocol.md');

const INTRODUCTION = `
<!-- Written by "npm run docs" from src/protocol/apis/. Edit those, or scripts/protocol-reference.ts. -->

# Protocol

Millrace serves every version of these APIs that Apache Kafka 4.2 serves, and advertises nothing else.
[Differences from Kafka](differences.md) lists where the replies differ.
`;

const BEHAVIOUR = `
As in Kafka, Produce is advertised from version 0, because librdkafka before 2.11.1 stops compressing otherwise. Versions 0
to 2 close the connection.

## Order

On a connection, a request's effects finish before the next one starts, and replies leave in order. Only the wait of Produce
requests for replicas or an fsync overlaps. What a client sent before it closed its connection is still carried out.

## In a cluster

Any broker takes an admin request, passes it on to the controller, and replies once its own metadata shows the change.
ListPartitionReassignments and the requests that describe are answered from the metadata of the broker that is asked.

A request that carries a timeout gets \`REQUEST_TIMED_OUT\` when that is up, and the change may still be made. With or without
one, [the broker's own limits](cluster.md#limits) end the wait for a controller that is away.

## Bad input

| Input | Result |
| --- | --- |
| A frame that is empty or oversized; a truncated or garbled request; an API or version that isn't served | That connection is closed, with a warning that names the cause |
| ApiVersions in a version that we don't have | \`UNSUPPORTED_VERSION\` with our range, in the layout of version 0 |
| A batch that fails a check | Kafka's error code for that partition, and nothing is written to it |
| A batch whose producer the partition doesn't know | Accepted at any sequence, since a live producer keeps counting when its topic is recreated |
| The same, after an earlier batch of that producer and epoch was refused | [Refused](replication.md#batches-behind-a-refused-one) until the earlier one is written, which would otherwise be lost |

## Limits

| What | Limit | Beyond it |
| --- | --- | --- |
| A request | \`socket.request.max.bytes\` | The connection is closed |
| Array elements and tagged fields in a request | 250,000 | The connection is closed |
| A string | 32,767 bytes | The connection is closed |
| Strings of over 16,383 bytes in a request | 256 | The connection is closed |
| A batch, as stored | \`max.message.bytes\` | \`MESSAGE_TOO_LARGE\` |
| A batch, decompressed | 64 MiB, or \`max.message.bytes\` if that is more | \`MESSAGE_TOO_LARGE\` |
| Blocks in an lz4, snappy or zstd batch | 65,536, and 1,024 zstd frames | \`MESSAGE_TOO_LARGE\` |
| The window of a zstd frame | 128 MiB | \`UNKNOWN_SERVER_ERROR\`, as for any batch that doesn't decompress |
| Bad records named in a refusal | 100 | The rest go unnamed |
| Records in a fetch reply | \`fetch.max.bytes\`, and 1 GiB at most | Left for the next fetch, but a first batch is always returned |
| Produce requests waiting on a connection | 1,024 | The next one waits |
| Replies that a client hasn't read | 256 KiB, and the last reply | Its next request waits |
| Requests read ahead of one that waits | 64 KiB, and the last read or request | The socket isn't read |
| Fetch sessions | \`max.incremental.fetch.session.cache.slots\`, with 250,000 partitions in all | One unused for 2 minutes is evicted; otherwise the client goes without |
| Refused batches remembered | 100,000, for 10 minutes each, in memory | The oldest is forgotten |
| Descriptors of data files | 4,096, and those in use by a read, a sync, or a reply from a deleted file | The least recently used are closed, and reopened on demand |
| The same, with those in use | Half of what \`ulimit -n\` allows beyond 96, divided among the brokers of a one-process cluster | \`KAFKA_STORAGE_ERROR\` until one is free; a sync waits |
| Connections | The other half | A new one is closed, with a warning |

The last two apply on Linux. Elsewhere, only the system limits descriptors.
`;

/** In the order of their keys. */
export async function definedApis(): Promise<Api[]> {
  const folder = join(PROJECT_ROOT, 'src/protocol/apis');
  const modules = await Promise.all(
    readdirSync(folder).map((name) => import(pathToFileURL(join(folder, name)).href) as Promise<object>),
  );
  return modules
    .flatMap((exports) => Object.entries(exports).filter(([name]) => name.endsWith('Api')))
    .map(([, api]) => api as Api)
    .sort((left, right) => left.key - right.key);
}

export async function protocolReference(): Promise<string> {
  const rows = (await definedApis()).map(({ key, name, minVersion, maxVersion }) => {
    const versions = minVersion === maxVersion ? minVersion : `${minVersion}–${maxVersion}`;
    return `| ${name} | ${key} | ${versions} |`;
  });
  const page = [INTRODUCTION, '| API | Key | Versions |', '| --- | --: | --- |', ...rows, BEHAVIOUR].join('\n');
  return format(page, { ...(await resolveConfig(PROTOCOL_PATH)), filepath: PROTOCOL_PATH });
}
