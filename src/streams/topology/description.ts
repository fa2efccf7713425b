import type { GraphNode, SinkNode, TopicRef } from './graph';
import type { BuiltTopology } from './topology';

const CHOSEN_TOPIC = 'chosen for each record';

const topicOf = ({ topic }: SinkNode): string => (typeof topic === 'function' ? CHOSEN_TOPIC : topic.name);
const parentsOf = (node: GraphNode): readonly string[] => (node.kind === 'source' ? [] : node.parents);

function headline(node: GraphNode): string {
  if (node.kind === 'source')
    return `Source: ${node.name} (topics: [${node.topics.map(({ name }) => name).join(', ')}])`;
  if (node.kind === 'sink') return `Sink: ${node.name} (topic: ${topicOf(node)})`;
  return `Processor: ${node.name} (stores: [${node.stores.join(', ')}])`;
}

/** Laid out as Kafka Streams does, so that the tools that draw its descriptions can draw ours. */
export function describeAsText({ subTopologies, globalStores }: BuiltTopology): string {
  const lines = ['Topologies:'];
  for (const { id, nodes } of subTopologies) {
    lines.push(`  Sub-topology: ${id}`);
    for (const node of nodes) {
      const children = nodes.filter((each) => parentsOf(each).includes(node.name)).map(({ name }) => name);
      lines.push(`    ${headline(node)}`);
      if (node.kind !== 'sink') lines.push(`      --> ${children.join(', ') || 'none'}`);
      if (node.kind !== 'source') lines.push(`      <-- ${node.parents.join(', ')}`);
    }
    lines.push('');
  }
  for (const { name, globalTopic = '' } of globalStores)
    lines.push(`  Global store: ${name} (topic: ${globalTopic})`, '');
  return lines.join('\n');
}

/** Names are only ever labels, and hold nothing that Mermaid would read as syntax. */
export function describeAsMermaid({ subTopologies, globalStores }: BuiltTopology): string {
  const ids = new Map<string, string>();
  const shapes: string[] = [];
  const idOf = (identity: string, draw?: (id: string) => string): string => {
    const known = ids.get(identity);
    if (known !== undefined) return known;
    const id = `n${ids.size}`;
    ids.set(identity, id);
    if (draw !== undefined) shapes.push(`  ${draw(id)}`);
    return id;
  };
  const topic = ({ name, isInternal }: TopicRef): string =>
    idOf(`topic ${isInternal} ${name}`, (id) => `${id}[/"${name}"/]`);
  const store = (name: string): string => idOf(`store ${name}`, (id) => `${id}[("${name}")]`);
  const step = (name: string): string => idOf(`step ${name}`);
  const edgesOf = (node: GraphNode): string[] => {
    const self = step(node.name);
    if (node.kind === 'source') return node.topics.map((each) => `${topic(each)} --> ${self}`);
    const inward = node.parents.map((parent) => `${step(parent)} --> ${self}`);
    if (node.kind === 'processor') return [...inward, ...node.stores.map((name) => `${self} -.- ${store(name)}`)];
    const target = typeof node.topic === 'function' ? { name: CHOSEN_TOPIC, isInternal: false } : node.topic;
    return [...inward, `${self} --> ${topic(target)}`];
  };
  const groups = subTopologies.flatMap(({ id, nodes }) => [
    `  subgraph s${id} ["Sub-topology ${id}"]`,
    ...nodes.map(({ name }) => `    ${step(name)}["${name}"]`),
    '  end',
  ]);
  const edges = [
    ...subTopologies.flatMap(({ nodes }) => nodes.flatMap(edgesOf)),
    ...globalStores.map(
      ({ name, globalTopic = '' }) => `${topic({ name: globalTopic, isInternal: false })} --> ${store(name)}`,
    ),
  ];
  return ['flowchart TD', ...groups, ...shapes, ...edges.map((edge) => `  ${edge}`), ''].join('\n');
}
