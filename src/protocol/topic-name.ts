/** Leaves room in a 255-byte folder name for a dash and five digits. */
export const MAX_TOPIC_NAME_LENGTH = 249;

/** Why a topic can't have this name, or undefined. The name becomes part of a path, on disk and in the store. */
export function topicNameProblem(name: string): string | undefined {
  if (name === '') return "A topic name can't be empty.";
  if (name === '.' || name === '..') return `A topic name can't be "${name}".`;
  if (name.length > MAX_TOPIC_NAME_LENGTH) {
    return `A topic name may have ${MAX_TOPIC_NAME_LENGTH} characters at most, and this one has ${name.length}.`;
  }
  if (/[^a-zA-Z0-9._-]/.test(name)) return 'A topic name may hold only ASCII letters, digits, ".", "_" and "-".';
  return undefined;
}

/** Kafka keeps this name for its own log. Refusing it too keeps topics portable between the two. */
export const KRAFT_METADATA_TOPIC = '__cluster_metadata';
