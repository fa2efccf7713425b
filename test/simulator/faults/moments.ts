import { alterIsrsCallApi } from '../../../src/protocol/internal/controller-calls';
import { deliverMarkersApi } from '../../../src/protocol/internal/deliver-markers';
import type { ClusterHistory } from '../checks/cluster-history';
import type { Work } from '../plan';
import type { Machine } from '../world/machine';
import { Signal } from '../world/signal';
import type { SimulatedSocket } from '../world/socket';
import type { World } from '../world/world';

const API_KEY_POSITION = 4;

const COMMON_MOMENTS = [
  'sends a write to the store',
  'has written to the store',
  'proposes an ISR',
  'is elected leader',
  'is elected controller',
  'joins an ISR',
  'is given a new replica',
  'cuts or removes a file',
  'syncs a file',
  'has started',
] as const;
const TRANSACTION_MOMENTS = ['sends markers', 'is sent markers'] as const;
const COMPACTION_MOMENTS = ['writes a cleaned segment', 'swaps in a cleaned segment'] as const;
export const MOMENTS = [...COMMON_MOMENTS, ...TRANSACTION_MOMENTS, ...COMPACTION_MOMENTS];
type Moment = (typeof MOMENTS)[number];

/** Those that come about in that work. */
export const momentsOf = (work: readonly Work[]): Moment[] => [
  ...COMMON_MOMENTS,
  ...(work.includes('transactions') ? TRANSACTION_MOMENTS : []),
  ...(work.includes('compaction') ? COMPACTION_MOMENTS : []),
];

/** The instants at which a change is in flight, each with the machine that is in the middle of it. */
export class Moments {
  readonly proposedIsr = new Signal<[leader: Machine, controller: Machine, connection: SimulatedSocket]>();
  private readonly signals = new Map(MOMENTS.map((moment) => [moment, new Signal<[Machine]>()]));

  constructor(world: World, history: ClusterHistory) {
    const named = (hostName: string) => world.machines.find(({ name }) => name === hostName);
    const emit = (moment: Moment, machine: Machine | undefined) => machine && this.of(moment).emit(machine);

    for (const machine of world.machines) {
      machine.storeWriteSent.listen(() => emit('sends a write to the store', machine));
      machine.started.listen(() => emit('has started', machine));
      machine.diskUsed.listen((operation, path) => {
        if (path.endsWith('.swap')) {
          if (operation === 'write' || operation === 'sync') emit('writes a cleaned segment', machine);
          else if (operation === 'rename') emit('swaps in a cleaned segment', machine);
        }
        if (['truncate', 'rename', 'remove'].includes(operation)) emit('cuts or removes a file', machine);
        else if (operation === 'sync' || operation === 'syncFolder') emit('syncs a file', machine);
      });
    }
    world.store.changed.listen((hostName) => emit('has written to the store', named(hostName)));
    world.network.sent.listen((socket, bytes, isRequest) => {
      const apiKey = isRequest ? bytes.readInt16BE(API_KEY_POSITION) : undefined;
      if (apiKey === alterIsrsCallApi.key) {
        const leader = named(socket.localHost)!;
        this.proposedIsr.emit(leader, named(socket.remoteHost)!, socket);
        emit('proposes an ISR', leader);
      } else if (apiKey === deliverMarkersApi.key) {
        emit('sends markers', named(socket.localHost));
        emit('is sent markers', named(socket.remoteHost));
      }
    });
    history.controllerChanged.listen(() => {
      emit('is elected controller', world.machine(history.image!.controllerId));
    });
    history.partitionChanged.listen(({ state }, before) => {
      const newIn = (list: 'isr' | 'replicas') => state[list].filter((id) => !before[list].includes(id));
      if (state.leader !== before.leader) emit('is elected leader', world.machine(state.leader));
      for (const id of newIn('isr')) emit('joins an ISR', world.machine(id));
      for (const id of newIn('replicas')) emit('is given a new replica', world.machine(id));
    });
  }

  of(moment: Moment) {
    return this.signals.get(moment)!;
  }
}
