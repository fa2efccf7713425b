import type { Admin } from '../../../client/api/admin';
import type { ClientQuotas, QuotaEntity, QuotaFilter, ScramUser } from '../../../client/api/admin-access';
import { hasCode } from '../../../client/client-error';
import { javaDecimal } from '../../shell/java-decimal';
import type { Terminal } from '../../shell/terminal';
import type { Clients } from './entity';

export const ENTITY_KEYS = { user: 'user', client: 'clientId', ip: 'ip' } as const;

const LABELS = { user: 'user-principal', clientId: 'client-id', ip: 'ip' } as const;

interface ClientSettings extends ClientQuotas {
  readonly credentials: ScramUser['credentials'];
}

export async function describeClients(
  admin: Admin,
  clients: Clients,
  { json }: { readonly json?: boolean | undefined },
  terminal: Terminal,
): Promise<void> {
  const filter: QuotaFilter = Object.fromEntries(
    clients.map(({ type, name = true }) => [ENTITY_KEYS[type], name] as const),
  );
  const quotas = await admin.describeClientQuotas(filter, { strict: true });
  const { user = null } = filter;
  const users = user === null || clients.length > 1 ? [] : await scramUsers(admin, user);
  if (json) {
    terminal.printJson(merged(quotas, users));
    return;
  }
  for (const each of quotas) {
    const values = Object.entries(each.quotas).map(([name, value]) => `${name}=${javaDecimal(value)}`);
    terminal.print(`Quota configs for ${entityText(each.entity)} are ${values.join(', ')}`);
  }
  for (const each of users) {
    const values = each.credentials.map(({ mechanism, iterations }) => `${mechanism}=iterations=${iterations}`);
    terminal.print(`SCRAM credential configs for user-principal '${each.user}' are ${values.join(', ')}`);
  }
}

/** True asks for every user. One that has no credentials is no failure. */
export function scramUsers(admin: Admin, user: string | true): Promise<ScramUser[]> {
  return admin.describeScramCredentials(user === true ? {} : { users: [user] }).catch((error: unknown) => {
    if (hasCode(error, 'RESOURCE_NOT_FOUND')) return [];
    throw error;
  });
}

function merged(quotas: readonly ClientQuotas[], users: readonly ScramUser[]): ClientSettings[] {
  const all = new Map<string, ClientSettings>(
    quotas.map((each) => [JSON.stringify(each.entity), { ...each, credentials: [] }]),
  );
  for (const { user, credentials } of users) {
    const key = JSON.stringify({ user });
    all.set(key, { entity: { user }, quotas: all.get(key)?.quotas ?? {}, credentials });
  }
  return [...all.values()];
}

function entityText(entity: QuotaEntity): string {
  const parts = Object.values(ENTITY_KEYS).flatMap((key) => {
    const name = entity[key];
    if (name === undefined) return [];
    return name === null ? `the default ${LABELS[key]}` : `${LABELS[key]} '${name}'`;
  });
  return parts.join(', ');
}
