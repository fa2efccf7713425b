import { decodeAssignment, decodeSubscription } from '../../../src/protocol/consumer-protocol';
import { writeResponseHeader } from '../../../src/protocol/headers';
import { Writer } from '../../../src/protocol/wire/writer';
import { RpcClient, RpcFailure } from '../../../src/rpc/rpc-client';
import type { SocketEvents } from '../../../src/ports/network';
import { FakeClock } from '../../support/fake-clock';
import { everyApi } from '../inputs/apis';
import { Messages } from '../inputs/messages';
import { edgeInt32, mutated } from '../inputs/mutation';
import { demand, MIB, type Target } from '../target';
import { sized, Wire } from './wired-broker';

/** Members' subscriptions and assignments travel as bytes inside the replies. */
function decodeInnerBytes(value: unknown) {
  if (Buffer.isBuffer(value)) for (const decode of [decodeSubscription, decodeAssignment]) decode(value);
  else if (typeof value === 'object' && value !== null) Object.values(value).forEach(decodeInnerBytes);
}

/** A call ends exactly once, in a reply or a failure, and a sound reply is never refused. */
export const replies: Target = {
  // A client takes a frame's size on trust up to 16 MiB.
  maxAllocatedBytes: 20 * MIB,
  async open() {
    const apis = await everyApi();
    const messages = new Messages();
    const clock = new FakeClock();
    return {
      async run(chance) {
        const api = chance.pick(apis);
        const codec = api.codec(chance.between(api.minVersion, api.maxVersion));
        const writer = new Writer();
        writeResponseHeader(writer, codec, 0);
        codec.encodeResponse(writer, messages.make(api.response, codec.version, chance));
        const sound = writer.buffer.subarray(0, writer.length);
        const isSound = chance.oneIn(8);
        const frame = sized(isSound ? sound : mutated(sound, chance));
        if (!isSound && chance.oneIn(30)) frame.writeInt32BE(edgeInt32(chance));

        const wire = new Wire();
        const connect = (_address: unknown, events: SocketEvents) => ((wire.events = events), wire);
        const options = { clientId: 'fuzz', maxResponseBytes: 256 * MIB };
        const client = new RpcClient({ host: 'broker', port: 1 }, options, { clock, network: { connect } as never });
        const outcomes: string[] = [];
        client.call(api, codec.version, {}, 1000, (outcome) => {
          if (!(outcome instanceof RpcFailure)) decodeInnerBytes(outcome);
          outcomes.push(outcome instanceof RpcFailure ? 'failed' : 'decoded');
        });
        wire.feed(frame, chance);
        client.close();
        await Promise.resolve();
        demand(outcomes.length === 1, `A call of ${api.name} v${codec.version} ended ${outcomes.length} times`);
        demand(!isSound || outcomes[0] === 'decoded', `A sound reply of ${api.name} v${codec.version} was refused`);
        return outcomes[0]!;
      },
    };
  },
};
