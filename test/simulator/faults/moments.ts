import { alterIsrsCallApi } from '../../../src/protocol/internal/controller-calls';
import type { ClusterHistory } from '../checks/cluster-history';
import type { Machine } from '../world/machine';
import { Signal } from '../world/signal';
import type { World } from '../world/world';

const API_KEY_POSITION = 4;

/** The instants at which a change is in flight, each with the machine that is in the middle of it. */
export class Moments {
  /** The second is the controller that it was sent to. */
  readonly proposedIsr = new Signal<[leader: Machine, controller: Machine]>();
  readonly byName = {
    'sends a write to the store': new Signal<[Machine]>(),
    'has written to the store': new Signal<[Machine]>(),
    'proposes an ISR': new Signal<[Machine]>(),
    'is elected leader': new Signal<[Machine]>(),
    'is elected controller': new Signal<[Machine]>(),
    'joins an ISR': new Signal<[Machine]>(),
    'is given a new replica': new Signal<[Machine]>(),
    'cuts or removes a file': new Signal<[Machine]>(),
    'syncs a file': new Signal<[Machine]>(),
    'has started': new Signal<[Machine]>(),
  };

  constructor(world: World, history: ClusterHistory) {
    const { byName } = this;
    const named = (hostName: string) => world.machines.find(({ name }) => name === hostName);
    const emitFor = (signal: Signal<[Machine]>, machine: Machine | undefined) => machine && signal.emit(machine);

    for (const machine of world.machines) {
      machine.storeWriteSent.listen(() => byName['sends a write to the store'].emit(machine));
      machine.started.listen(() => byName['has started'].emit(machine));
      machine.diskUsed.listen((operation) => {
        if (['truncate', 'rename', 'remove'].includes(operation)) byName['cuts or removes a file'].emit(machine);
        else if (operation === 'sync' || operation === 'syncFolder') byName['syncs a file'].emit(machine);
      });
    }
    world.store.changed.listen((hostName) => emitFor(byName['has written to the store'], named(hostName)));
    world.network.sent.listen((from, to, bytes, isRequest) => {
      if (!isRequest || bytes.readInt16BE(API_KEY_POSITION) !== alterIsrsCallApi.key) return;
      this.proposedIsr.emit(named(from)!, named(to)!);
      byName['proposes an ISR'].emit(named(from)!);
    });
    history.controllerChanged.listen(() => {
      emitFor(byName['is elected controller'], world.machine(history.image!.controllerId));
    });
    history.partitionChanged.listen(({ state }, before) => {
      const newIn = (list: 'isr' | 'replicas') => state[list].filter((id) => !before[list].includes(id));
      if (state.leader !== before.leader) emitFor(byName['is elected leader'], world.machine(state.leader));
      for (const id of newIn('isr')) byName['joins an ISR'].emit(world.machine(id));
      for (const id of newIn('replicas')) byName['is given a new replica'].emit(world.machine(id));
    });
  }
}
