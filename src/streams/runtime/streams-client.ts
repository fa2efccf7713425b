import type { ConsumerOptions } from '../../client/api/consumer';
import type { Producer, ProducerOptions } from '../../client/api/producer';
import { ClientCore } from '../../client/client-core';
import { DirectReader, type ReaderParts } from '../../client/consumer/direct-reader';
import { KafkaProducer } from '../../client/producer/producer';

export class StreamsClient extends ClientCore {
  /** The caller closes it. */
  reader(options: ConsumerOptions, parts: ReaderParts): DirectReader {
    const ours = { enableAutoCommit: false, allowAutoCreateTopics: false } as const;
    return new DirectReader({ ...options, ...ours }, this.given, this.host, parts);
  }

  /** The caller closes it. It never has a broker create one of the internal topics. */
  writer(options: ProducerOptions, internalTopics: ReadonlySet<string>): Producer {
    return new KafkaProducer(options, this.given, this.host, internalTopics);
  }
}
