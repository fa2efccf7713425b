// Opens a session, closes the store when its input ends, and prints the sockets and timers that are left.
import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ZooKeeperStore } from '../../../src/platform/zookeeper/zookeeper-store';

const store = new ZooKeeperStore({ connectString: process.argv[2]!, sessionTimeoutMs: Number(process.argv[3]) });
store.openSession().then(
  () => console.log('open'),
  () => console.log('not opened'),
);
await once(process.stdin.resume(), 'end');
await store.close();
// Node lists a socket until the turn of its close event is over.
await nextTurn();
console.log(`left: [${process.getActiveResourcesInfo().filter((kind) => /TCP|Connect|Timeout/.test(kind))}]`);
