import type { Billing } from '../../test/interop/console/shop/billing';
import { orderIdOf } from '../../test/interop/console/shop/orders';

export interface View {
  readonly name: string;
  readonly path: string;
  /** The buttons to press, one after another. A pattern means the first that matches. */
  readonly presses?: readonly (string | RegExp)[];
  /** What must be on the page before the picture is taken. */
  readonly text: string | RegExp;
}

const A_RECORD = /\d\d:\d\d:\d\d/;

export function usualViews({ partition, offset }: Billing['stuck']): View[] {
  const search = `in=field&name=order.id&q=${orderIdOf(123_457)}`;
  return [
    { name: 'overview', path: '/', text: 'is stuck on' },
    { name: 'broker', path: '/brokers/1', text: 'log.dirs' },
    { name: 'topics', path: '/topics', text: 'page-views' },
    { name: 'topics-create', path: '/topics', presses: ['Create topic'], text: 'Other settings' },
    { name: 'topics-none-found', path: '/topics?q=invoices', text: 'No topic matches' },
    { name: 'topic-partitions', path: '/topics/orders/partitions', text: 'Placement' },
    { name: 'topic-groups', path: '/topics/payments/groups', text: 'billing' },
    { name: 'topic-settings', path: '/topics/orders/settings', text: 'retention.ms' },
    { name: 'topic-grow', path: '/topics/orders/groups', presses: ['Add partitions'], text: 'Partitions in all' },
    { name: 'topic-delete', path: '/topics/orders/groups', presses: ['Delete topic'], text: 'Cancel' },
    { name: 'topic-missing', path: '/topics/invoices/records', text: 'There is no such topic' },
    { name: 'records', path: '/topics/orders/records', text: A_RECORD },
    { name: 'records-empty', path: '/topics/refunds/records', text: 'No records yet' },
    { name: 'records-tail', path: '/topics/page-views/records?live=1', text: /^[1-9][\d,]* new offsets/ },
    { name: 'records-search', path: `/topics/orders/records?${search}`, presses: [A_RECORD], text: 'Done' },
    { name: 'records-produce', path: '/topics/refunds/records', presses: ['Produce'], text: 'Add a header' },
    { name: 'records-export', path: '/topics/orders/records', presses: ['Export'], text: 'Download NDJSON' },
    { name: 'dead-letters', path: '/topics/shipments.dead/records', presses: [A_RECORD], text: 'No such carrier' },
    {
      name: 'dead-letters-redrive',
      path: '/topics/shipments.dead',
      presses: ['Redrive', 'Preview'],
      text: 'Redrive 12',
    },
    { name: 'record', path: `/topics/payments/records/${partition}/${offset}`, text: 'carrier-pigeon' },
    { name: 'record-dead-letter', path: '/topics/shipments.dead/records/0/0', text: 'List from here' },
    { name: 'record-resend', path: '/topics/shipments.dead/records/0/0', presses: ['Resend'], text: 'Send the copy' },
    { name: 'groups', path: '/groups', text: '1 stuck' },
    { name: 'group-stuck', path: '/group?id=billing', text: `at offset ${offset}` },
    { name: 'group-lagging', path: '/group?id=analytics', text: 'analytics-1' },
    { name: 'group-reset', path: '/group?id=dispatch', presses: ['Reset offsets'], text: 'shipments-0' },
    { name: 'group-reset-refused', path: '/group?id=billing', presses: ['Reset offsets'], text: 'is active' },
    { name: 'no-such-page', path: '/nowhere', text: 'Nothing has this address' },
  ];
}

/** With broker 3 stopped. */
export const OUTAGE_VIEWS: readonly View[] = [
  { name: 'outage-overview', path: '/', text: 'Broker 3 is down' },
  { name: 'outage-broker', path: '/brokers/3', text: 'Partitions in trouble' },
  { name: 'outage-topics', path: '/topics', text: /under-replicated/i },
  { name: 'outage-topic-partitions', path: '/topics/orders/partitions', text: 'Placement' },
];

export const LOGIN_VIEW: View = { name: 'login', path: '/', text: 'Password' };
