import type { ConsumerOptions } from '../../client/api/consumer';
import { ClientCore } from '../../client/client-core';
import { DirectReader, type ReaderParts } from '../../client/consumer/direct-reader';

export class StreamsClient extends ClientCore {
  /** The caller closes it. */
  reader(options: ConsumerOptions, parts: ReaderParts): DirectReader {
    const ours = { enableAutoCommit: false, allowAutoCreateTopics: false } as const;
    return new DirectReader({ ...options, ...ours }, this.given, this.host, parts);
  }
}
