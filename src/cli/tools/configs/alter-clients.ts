import { quoted } from '../../../base/settings/quoted';
import type { Admin } from '../../../client/api/admin';
import type { NewScramCredential, QuotaEntity, ScramMechanism } from '../../../client/api/admin-access';
import { quotasOf } from '../../../protocol/quota-kinds';
import { isScramMechanism, SCRAM_HASHES } from '../../../rpc/sasl/scram-keys';
import type { Work } from '../../connection/connect';
import type { Terminal } from '../../shell/terminal';
import { refuseUnset, type Edits } from './alter';
import { describeClients, ENTITY_KEYS, scramUsers } from './describe-clients';
import type { Clients } from './entity';

const NUMBER = /^\+?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$/i;
/** The password runs to the end, so it may hold commas. */
const CREDENTIAL = /^(?:iterations=(\d+)\s*,\s*)?password=(.+)$/s;

type Change = (admin: Admin) => Promise<unknown>;

export function alterClients(
  clients: Clients,
  edits: Edits,
  flags: { readonly json?: boolean | undefined },
  terminal: Terminal,
): Work {
  if (clients.some(({ name }) => name === undefined)) {
    throw new Error('--alter needs --entity-name or --entity-default for each --entity-type.');
  }
  const entity: QuotaEntity = Object.fromEntries(clients.map(({ type, name }) => [ENTITY_KEYS[type], name]));
  const names = [...Object.keys(edits.set), ...edits.delete];
  const change = names.some(isScramMechanism) ? credentialChange(entity, edits) : quotaChange(entity, edits);
  return async ({ admin }) => {
    await change(admin);
    const [{ type, name }] = clients;
    if (flags.json) await describeClients(admin, clients, flags, terminal);
    else if (name === null) terminal.print(`Completed updating default config for ${type}s in the cluster.`);
    else terminal.print(`Completed updating config for ${type} ${name}.`);
  };
}

function quotaChange(entity: QuotaEntity, edits: Edits): Change {
  const known = Object.keys(quotasOf(entity));
  const unknown = [...Object.keys(edits.set), ...edits.delete].find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const choices = [...known, ...(loneUser(entity) === undefined ? [] : Object.keys(SCRAM_HASHES))];
    throw new Error(`There is no setting ${quoted(unknown)} here. There are ${choices.join(', ')}.`);
  }
  const rates = Object.entries(edits.set).map(([name, text]): [string, number] => {
    if (NUMBER.test(text) && Number(text) > 0) return [name, Number(text)];
    throw new Error(`${name} must be a number above 0, got ${quoted(text)}.`);
  });
  return async (admin) => {
    if (edits.delete.length > 0) {
      const [before] = await admin.describeClientQuotas(entity, { strict: true });
      refuseUnset(edits.delete, Object.keys(before?.quotas ?? {}));
    }
    return admin.alterClientQuotas([{ entity, set: Object.fromEntries(rates), delete: edits.delete }]);
  };
}

/** No message here shows a name or a value: where a password holds `],`, the rest of it has been read as those. */
function credentialChange(entity: QuotaEntity, edits: Edits): Change {
  const user = loneUser(entity);
  if (user === undefined) throw new Error('SCRAM credentials belong to a named user: give --user, and no client.');
  const mechanismOf = (name: string): ScramMechanism => {
    if (isScramMechanism(name)) return name;
    throw new Error(
      'SCRAM credentials need a command of their own, like --add-config SCRAM-SHA-256=[iterations=8192,password=…].',
    );
  };
  const added = Object.entries(edits.set).map(([name, text]) => credentialOf(user, mechanismOf(name), text));
  const deleted = edits.delete.map((name) => ({ user, mechanism: mechanismOf(name) }));
  return async (admin) => {
    if (deleted.length > 0) {
      const [before] = await scramUsers(admin, user);
      refuseUnset(edits.delete, before?.credentials.map(({ mechanism }) => mechanism) ?? []);
    }
    // In this order, a user who changes mechanism is never left with none.
    await admin.setScramCredentials(added);
    return admin.deleteScramCredentials(deleted);
  };
}

function credentialOf(user: string, mechanism: ScramMechanism, text: string): NewScramCredential {
  // A value from a file still has its brackets.
  const [, iterations, password] = CREDENTIAL.exec(text.replace(/^\[(.*)\]$/s, '$1')) ?? [];
  if (password === undefined || /,\s*iterations=\d+$/.test(password)) {
    throw new Error(`${mechanism} must be [password=…] or [iterations=8192,password=…], with the password last.`);
  }
  return { user, mechanism, password, iterations: iterations === undefined ? undefined : Number(iterations) };
}

function loneUser({ user, clientId }: QuotaEntity): string | undefined {
  return clientId === undefined ? (user ?? undefined) : undefined;
}
