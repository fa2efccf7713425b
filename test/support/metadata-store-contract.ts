import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import type { MetadataSession, MetadataStore, StoreOperation } from '../../src/ports/metadata-store';

export const create = (path: string, data = ''): StoreOperation => ({ type: 'create', path, data });
export const set = (path: string, data: string, version?: number): StoreOperation => ({
  type: 'set',
  path,
  data,
  version,
});
export const remove = (path: string, version?: number): StoreOperation => ({ type: 'delete', path, version });
export const ephemeral = (path: string, data = ''): StoreOperation => ({ type: 'create', path, data, ephemeral: true });
const check = (path: string, version: number): StoreOperation => ({ type: 'check', path, version });

/** What every MetadataStore must do. It assumes nothing about when one session sees another's write. */
export function describeMetadataStoreContract(name: string, openEmptyStore: () => Promise<MetadataStore>) {
  describe(name, () => {
    let store: MetadataStore;
    let session: MetadataSession;
    let other: MetadataSession;
    const sortedChildren = async (path: string) => (await session.children(path)).sort();

    beforeEach(async () => {
      store = await openEmptyStore();
      session = await store.openSession();
      other = await store.openSession();
    });
    afterEach(() => store.close());

    test('a node is created at version 0, and each set adds one', async () => {
      expect(await session.read('/a')).toBeUndefined();
      await session.write([create('/a', 'naïve\n"text"')]);
      const created = await session.read('/a');
      expect(created).toMatchObject({ data: 'naïve\n"text"', version: 0 });
      await session.write([set('/a', 'two', 0)]);
      await session.write([set('/a', 'three')]);
      expect(await session.read('/a')).toEqual({
        data: 'three',
        version: 2,
        createdSequence: created!.createdSequence,
      });
    });

    test('a node lists its own children only', async () => {
      await session.write([create('/a'), create('/a/x'), create('/a/y'), create('/a/y/deep'), create('/ab')]);
      expect(await sortedChildren('/a')).toEqual(['x', 'y']);
      await session.write([remove('/a/x')]);
      expect(await sortedChildren('/a')).toEqual(['y']);
      expect(await sortedChildren('/missing')).toEqual([]);
    });

    test.each<[string, StoreOperation]>([
      ['creating a node that exists', create('/a')],
      ['creating under a missing parent', create('/missing/x')],
      ['creating under an ephemeral parent', create('/live/x')],
      ['creating a node named ..', create('/a/..')],
      ['setting a missing node', set('/missing', '')],
      ['setting at a stale version', set('/a', '', 0)],
      ['deleting a missing node', remove('/missing')],
      ['deleting at the wrong version', remove('/a/x', 1)],
      ['deleting a node with children', remove('/a')],
      ['checking a stale version', check('/a', 0)],
      ['checking a missing node', check('/missing', 0)],
    ])('%s is a conflict that undoes the whole write', async (_, operation) => {
      await session.write([create('/a'), create('/a/x'), set('/a', 'kept'), create('/b', 'kept'), ephemeral('/live')]);
      await expect(session.write([create('/new'), set('/b', 'lost'), operation])).rejects.toMatchObject({
        fault: 'conflict',
      });
      expect(await session.read('/new')).toBeUndefined();
      expect(await session.read('/b')).toMatchObject({ data: 'kept', version: 0 });
    });

    test('each operation of a write sees those before it', async () => {
      await session.write([create('/a'), create('/a/x'), set('/a', '', 0), check('/a', 1)]);
      await expect(session.write([create('/b'), create('/b/x'), remove('/b')])).rejects.toMatchObject({
        fault: 'conflict',
      });
      await session.write([remove('/a/x'), remove('/a'), create('/a', 'again')]);
      expect(await session.read('/a')).toMatchObject({ data: 'again', version: 0 });
      expect(await session.children('/a')).toEqual([]);
    });

    test('of two sessions that write at the same version, one wins', async () => {
      await session.write([create('/a')]);
      const results = await Promise.allSettled([session, other].map((each) => each.write([set('/a', 'mine', 0)])));
      expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    });

    test('a node that is created again has a greater sequence', async () => {
      await session.write([ephemeral('/a')]);
      const first = await session.read('/a');
      await session.write([remove('/a')]);
      await session.write([ephemeral('/a')]);
      expect((await session.read('/a'))!.createdSequence).toBeGreaterThan(first!.createdSequence);
    });

    test('a session takes its own ephemeral nodes with it, and no others', async () => {
      await other.write([create('/ids'), ephemeral('/ids/gone'), ephemeral('/ids/taken-over'), create('/ids/kept')]);
      await session.write([ephemeral('/ids/mine'), remove('/ids/taken-over'), ephemeral('/ids/taken-over')]);
      await other.close();
      await expect.poll(() => sortedChildren('/ids')).toEqual(['kept', 'mine', 'taken-over']);
    });

    test('a watch tells of every kind of change to its node and its list of children', async () => {
      const onChange = vi.fn();
      await session.watch('/a', onChange);
      const writes = [create('/a'), set('/a', 'x'), create('/a/x'), remove('/a/x'), remove('/a'), create('/a')];
      for (const operation of [...writes, ephemeral('/a/live')]) {
        onChange.mockClear();
        await other.write([operation]);
        await expect.poll(() => onChange).toHaveBeenCalled();
      }
      onChange.mockClear();
      await other.close();
      await expect.poll(() => onChange).toHaveBeenCalled();
    });

    test("a watch ignores a child's data, a check and other nodes", async () => {
      await session.write([create('/a'), create('/a/x')]);
      const [onA, onLast] = [vi.fn(), vi.fn()];
      await session.watch('/a', onA);
      await session.watch('/last', onLast);
      await other.write([set('/a/x', 'x'), create('/a/x/deep'), check('/a', 0), create('/ab')]);
      await other.write([create('/last')]);
      await expect.poll(() => onLast).toHaveBeenCalled();
      expect(onA).not.toHaveBeenCalled();
    });

    test('a closed session refuses everything and hears nothing', async () => {
      const onChange = vi.fn();
      await other.watch('/a', onChange);
      await other.close();
      await other.close();
      await session.write([create('/a')]);
      for (const call of [() => other.read('/a'), () => other.children('/a'), () => other.write([create('/b')])]) {
        await expect(call()).rejects.toMatchObject({ fault: 'closed' });
      }
      expect(onChange).not.toHaveBeenCalled();
    });

    test('closing the store ends its sessions', async () => {
      await store.close();
      await expect(session.read('/a')).rejects.toMatchObject({ fault: 'closed' });
      await expect(store.openSession()).rejects.toMatchObject({ fault: 'closed' });
    });
  });
}
