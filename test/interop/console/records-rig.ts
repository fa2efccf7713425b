import type { Page, Route } from 'playwright-core';
import type { Client } from '../../../src/client/api/client';
import type { ProducerRecord } from '../../../src/client/api/producer';

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const group = (page: Page, name: string) => page.getByRole('group', { name, exact: true });
export const labelled = (page: Page, label: string) => page.getByLabel(label, { exact: true });
export const recordRows = (page: Page) => page.locator('.record-row');
export const listedKeys = (page: Page) => page.locator('.record-key').allTextContents();
export const statusLine = (page: Page) => page.locator('.records-status p').textContent();

export async function write(client: Client, records: readonly ProducerRecord[]) {
  const producer = client.producer();
  await Promise.all(records.map((record) => producer.send(record)));
  await producer.close();
}

/** Keeps each call of this name waiting until the test takes it. */
export async function holdCalls(page: Page, name: string) {
  const held: Route[] = [];
  let onHeld = () => {};
  await page.route(`**/api/calls/${name}`, (route) => {
    held.push(route);
    onHeld();
  });
  return async function next(): Promise<Route> {
    if (held.length === 0) await new Promise<void>((resolve) => (onHeld = resolve));
    return held.shift()!;
  };
}
