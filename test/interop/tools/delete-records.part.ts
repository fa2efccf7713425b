import { expect, test } from 'vitest';
import { fileWith } from '../../cli/run-tool';
import { filledTopic, offsetsIn } from '../../cli/tools/group-steps';
import { uniqueName } from './stage';
import type { Part } from './suite';

export default ((stage) => {
  test('each tool deletes up to an offset, or all records, and says the same', async () => {
    const { client, admin, kafkas, ours } = stage();
    const outputs = [];
    for (const run of [kafkas, ours]) {
      const topic = await filledTopic(client, uniqueName('deletion'));
      const file = fileWith({ version: 1, partitions: offsetsIn(topic, [4, -1]) });
      const { exitCode, stdout } = await run('delete-records', ['--offset-json-file', file]);
      expect(await admin.listOffsets([topic], 'earliest')).toMatchObject([{ offset: 4 }, { offset: 10 }]);
      outputs.push({ exitCode, lines: stdout.replaceAll(topic, 'topic').split('\n').sort() });
    }
    expect(outputs[1]).toEqual({ ...outputs[0], exitCode: 0 });
  });
}) satisfies Part;
