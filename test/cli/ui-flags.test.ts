import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { readConsoleOptions } from '../../src/cli/console/read-options';
import { newAuthority } from '../support/certificates';
import { recordingLogger } from '../support/recording-logger';
import { clusterForTest } from '../testing/kit-rig';
import { consoleOn } from '../ui/console-rig';
import { expectRefusal, fileWith, runTool } from './run-tool';

const usersFile = (text: string) => ['--users-file', fileWith(text, 'users.properties')];

/** Nothing in these gets as far as the cluster. */
async function expectUiRefusal(args: string[], cause: string, env = {}) {
  const missing = ['--command-config', `${fileWith('')}.missing`];
  const output = await runTool(['ui', ...args, ...missing], { env });
  expectRefusal(output, cause);
  expect(output.stderr).not.toContain('hunter2');
}

test('any address but loopback, and any public URL, is refused without a login', async () => {
  for (const host of ['0.0.0.0', '::', 'console.example']) {
    await expectUiRefusal(
      ['--host', host],
      `With --host ${host}, other machines can reach the console, so it needs a login`,
    );
  }
  await expectUiRefusal(['--public-url', 'https://kafka.example.com'], 'With --public-url, other machines');
  await expectUiRefusal(usersFile('# nobody\n'), 'has no users');
  await expectUiRefusal([], 'MILLRACE_UI_PASSWORD: a password must have 1 to', { MILLRACE_UI_PASSWORD: '' });
  await expectUiRefusal([], 'MILLRACE_UI_PASSWORD is not', { MILLRACE_UI_USER: 'operator' });
});

test('a wrong flag or file is named, and a password never is', async () => {
  await expectUiRefusal(['--port', '70000'], 'from 0 to 65535');
  for (const host of ['', 'localhost:8080']) await expectUiRefusal(['--host', host], 'with no port');
  for (const url of ['kafka.example.com', 'https://example.com/kafka', 'https://a:hunter2@example.com', 'ftp://a']) {
    await expectUiRefusal(['--public-url', url], 'with no path');
  }
  await expectUiRefusal(usersFile('a=b\nhunter2\n'), 'users.properties:2: a line must be name=password');
  await expectUiRefusal(usersFile('Console users\na=hunter2'), 'users.properties:1: a line must be');
  await expectUiRefusal(usersFile('a="hunter2"'), 'is in quotes');
  await expectUiRefusal(usersFile('a=hunter2\na=b'), 'users.properties:2: this user is already in');
  await expectUiRefusal(usersFile('a=hunter2 # on call'), 'has a comment after it');
  await expectUiRefusal(usersFile('a=hunter2 '), 'ends in a blank');

  const authority = newAuthority();
  const cert = fileWith(authority.issue().chain, 'console.crt');
  const otherKey = String(authority.issue().privateKey.export({ format: 'pem', type: 'pkcs8' }));
  await expectUiRefusal(['--tls-cert', cert], 'go together');
  await expectUiRefusal(['--tls-cert', cert, '--tls-key', fileWith('')], 'holds no private key in PEM');
  await expectUiRefusal(['--tls-cert', cert, '--tls-key', fileWith(otherKey)], 'its own unencrypted key');
});

test('the users are those of the file and of the variables, and only the default port may change', () => {
  const flags = { prefix: '--', host: '0.0.0.0', publicUrl: ['HTTPS://Kafka.example.com:443/'] } as const;
  expect(
    readConsoleOptions(
      { ...flags, usersFile: fileWith('\ufeffdeputy = a=b\r\nnight shift=#c\\t\\\r\n') },
      { MILLRACE_UI_PASSWORD: 'c' },
    ),
  ).toMatchObject({
    users: [
      { name: 'deputy', password: 'a=b' },
      { name: 'night shift', password: '#c\\t\\' },
      { name: 'admin', password: 'c' },
    ],
    publicOrigins: ['https://kafka.example.com'],
    port: 8080,
    mayChangePort: true,
  });
  expect(readConsoleOptions({ prefix: '--', port: 8080 }, {})).toMatchObject({ mayChangePort: false, users: [] });
});

test('a port that may change gives way to a free one, and the log says so', async () => {
  const holder = createServer();
  await once(holder.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void holder.close());
  const taken = (holder.address() as AddressInfo).port;
  const logger = recordingLogger();
  const { url } = await consoleOn(await clusterForTest(), { port: taken, mayChangePort: true }, logger);
  expect((await fetch(url)).status).toBe(200);
  expect(logger.entries[0]).toMatchObject({ level: 'warn', fields: { taken, port: Number(new URL(url).port) } });
});
