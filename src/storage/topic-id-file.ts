import type { Uuid } from '../base/uuid';
import { TOPIC_ID_FILE } from './file-names';
import type { PartitionFolder } from './partition-folder';

const CONTENT = /^version: 0\r?\ntopic_id: ([\w-]{22})\s*$/;

/** In Kafka's format. The log's first flush syncs it. */
export function writeTopicId(folder: PartitionFolder, topicId: Uuid): void {
  folder.write(TOPIC_ID_FILE, Buffer.from(`version: 0\ntopic_id: ${topicId}`));
}

/** Undefined when the file is missing or torn. */
export async function readTopicId(folder: PartitionFolder): Promise<Uuid | undefined> {
  return CONTENT.exec((await folder.read(TOPIC_ID_FILE))?.toString('latin1') ?? '')?.[1];
}
