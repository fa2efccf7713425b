import type { TransactionAudit } from '../../checks/transaction-audit';
import type { Client } from '../client';
import { CoordinatorLink } from '../coordinator-link';
import { PAYMENTS, PROFILES } from '../topics';
import { fetchPosition, type Input } from './input';
import { TransactionalId, TransactionalProducer } from './producer';

/** `cut short`: the producer is fenced or has crashed, and its transaction may still be open. */
type Ending = 'committed' | 'not committed' | 'cut short';

/** Once it `behaves`, it doesn't stall, crash or abort of its own accord. */
type Conduct = 'erratic' | 'behaves' | 'crashes';

/** One transaction: a few writes in any order, and the input's next offset if there is an input. */
export async function transact(producer: TransactionalProducer, conduct: Conduct, input?: Input): Promise<Ending> {
  const { client } = producer;
  const { chance, history } = client;
  const errs = (odds: number) => conduct === 'erratic' && chance.oneIn(odds);
  const transaction = await producer.begin();
  if (transaction === undefined) return 'cut short';

  const targets = [...history.partitionsOf(PAYMENTS), ...history.partitionsOf(PROFILES)];
  const write = () => producer.write(transaction, chance.pick(targets), errs(15) ? 'late' : 'prompt');
  const steps = Array.from({ length: chance.between(1, 3) }, () => write);
  if (input) {
    const position = await fetchPosition(client, input);
    if (position === undefined) return 'not committed';
    steps.push(() => producer.sendOffset(transaction, input, position + 1n));
  }

  let isSound = true;
  for (const step of chance.shuffled(steps)) {
    isSound = await step();
    if (!isSound) break;
    await producer.deliverLateEnd();
    await (errs(20) ? client.rest(800, 3000) : client.rest(1, 50));
  }
  if (conduct === 'crashes' || errs(15)) {
    client.note(`abandons ${transaction.name}`);
    client.count('abandoned transaction');
    return 'cut short';
  }
  const commits = isSound && !errs(4);
  if (!(await producer.end(transaction, commits))) return 'cut short';
  return commits ? 'committed' : 'not committed';
}

/** Works until it is cut short, or until it has committed after the healing. Gives whether it has. */
async function runInstance(client: Client, id: TransactionalId, audit: TransactionAudit) {
  const producer = new TransactionalProducer(client, id, audit);
  const coordinator = new CoordinatorLink(client, 'group', id.name);
  const input = { groupId: id.name, coordinator, topic: PAYMENTS, partitionIndex: 0 };
  while (true) {
    const isLast = client.isFinishing;
    const ending = await transact(producer, isLast ? 'behaves' : 'erratic', client.chance.oneIn(2) ? input : undefined);
    if (ending === 'cut short') return false;
    if (isLast && ending === 'committed') break;
    await client.rest(5, 500);
  }
  // With no successor to come, only its timeout can end this one.
  if (client.chance.oneIn(4)) await transact(producer, 'crashes', input);
  return true;
}

/** Keeps one transactional id at work. Now and then it starts an instance while the last, now a zombie, still runs. */
export async function runApplication(client: Client, name: string, audit: TransactionAudit) {
  const id = new TransactionalId(name);
  const instances: Promise<boolean>[] = [];
  while (true) {
    const instance = client.spawn(`${name} ${instances.length + 1}`, (own) => runInstance(own, id, audit));
    instances.push(instance);
    const hasEnded = await Promise.race([instance.then(() => true), client.rest(500, 10_000)]);
    if (client.isFinishing && (await Promise.all(instances)).includes(true)) return;
    if (hasEnded) await client.rest(10, client.isFinishing ? 100 : 3000);
    else if (!client.isFinishing) client.count('zombie producer');
  }
}
