import { countErrors, errorPathsOf } from '../../../src/broker/monitoring/reply-errors';
import { apiVersionsApi } from '../../../src/protocol/apis/api-versions';
import type { Api } from '../../../src/protocol/schema/api';
import { everyApi } from '../inputs/apis';
import { Messages } from '../inputs/messages';
import { edgeInt32, mutated } from '../inputs/mutation';
import { CASES_PER_ROUND, demand, Fault, MIB, type Target } from '../target';
import { setScene } from './scene';
import { decodeReply, requestBytes, sized, startWiredBroker } from './wired-broker';

/** They wait for as long as they ask to, or for other members. */
const MAY_WAIT = ['Fetch', 'JoinGroup', 'SyncGroup', 'FetchImage'];
/** They have the most code behind them, or make the state that the others need. */
const FAVOURED =
  /^(Produce|Fetch|JoinGroup|SyncGroup|ConsumerGroupHeartbeat|OffsetCommit|InitProducerId|AddPartitionsToTxn)$/;
const CASES_PER_SCENE = 25;
const SETTINGS = {
  'num.partitions': 2,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
  'group.initial.rebalance.delay.ms': 0,
  'log.cleaner.dedupe.buffer.size': MIB,
  'connections.max.idle.ms': -1,
  'millrace.max.partitions': 60,
};

const WITH_ACLS = {
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users': 'User:ANONYMOUS',
};

/** Each request must be answered in its own layout, or close its connection. */
export const requests: Target = {
  maxAllocatedBytes: 16 * MIB,
  async open(setup) {
    const apis = await everyApi();
    const choices = apis.flatMap((api) => Array<Api>(FAVOURED.test(api.name) ? 5 : 1).fill(api));
    const harmless = choices.filter(({ name }) => name !== 'ControllerPrepareStop');
    const broker = await startWiredBroker({ ...SETTINGS, ...(setup.oneIn(2) && WITH_ACLS) }, setup);
    const messages = new Messages();
    const probe = sized(requestBytes(apiVersionsApi.codec(0), {}, -7));

    let caseCount = 0;

    return {
      close: broker.close,
      async run(chance) {
        if (caseCount++ % CASES_PER_SCENE === 0) await setScene(broker, messages, chance);
        // It takes away every leadership, so it waits for the round's last scene.
        const chosen = chance.pick(caseCount > CASES_PER_ROUND - CASES_PER_SCENE ? choices : harmless);
        const codec = chosen.codec(chance.between(chosen.minVersion, chosen.maxVersion));
        const sound = requestBytes(codec, messages.make(chosen.request, codec.version, chance));
        const bytes = chance.oneIn(2) ? sound : mutated(sound, chance);
        const frame = sized(bytes);
        const isMisframed = chance.oneIn(30);
        if (isMisframed) frame.writeInt32BE(chance.oneIn(2) ? edgeInt32(chance) : bytes.length + chance.between(-9, 9));
        // The damage may have made it a request of another API or version.
        const [key, version] = bytes.length < 4 ? [] : [bytes.readInt16BE(0), bytes.readInt16BE(2)];
        const api = apis.find((each) => each.key === key);
        const mayWait = isMisframed || MAY_WAIT.includes(api?.name ?? '');

        const wire = broker.connect();
        // The probe's reply shows the end of a request that gets none.
        wire.feed(isMisframed ? frame : Buffer.concat([frame, probe]), chance);
        await broker.wait(wire, !mayWait || chance.oneIn(4));
        const [reply, wasClosed] = [wire.takeFrame(), wire.isClosed];
        wire.close();
        if (isMisframed) return 'misframed';
        if (reply === undefined) {
          if (wasClosed || mayWait) return wasClosed ? 'closed' : 'waiting';
          throw new Fault('hang', `${api?.name} v${version} got no reply: ${bytes.toString('hex', 0, 500)}`);
        }
        demand(api !== undefined, `The unknown API ${key} was answered`);
        if (reply.readInt32BE(0) !== bytes.readInt32BE(4)) {
          demand(api.name === 'Produce' && reply.readInt32BE(0) === -7, `${api.name} got another request's reply`);
          return 'unacknowledged';
        }
        const isServed = version! >= api.minVersion && version! <= api.maxVersion;
        demand(isServed || api.key === apiVersionsApi.key, `${api.name} was answered in version ${version}`);
        const decoded = decodeReply(reply, api.codec(isServed ? version! : 0));
        messages.hear(decoded);
        const errors = new Map<number, number>();
        countErrors(errorPathsOf(api.response), decoded, errors);
        return `${errors.size === 0 ? 'served' : 'refused'} ${api.name}`;
      },
    };
  },
};
