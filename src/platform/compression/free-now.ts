let closedPort: InstanceType<typeof MessageChannel>['port1'] | undefined;

/**
 * Frees the memory without waiting for the collector, and leaves every view of it empty. A message takes what is
 * transferred with it, and a closed port drops the message. No other thread may be using the memory.
 */
export function freeNow(memory: ArrayBufferLike): void {
  if (closedPort === undefined) {
    closedPort = new MessageChannel().port1;
    closedPort.close();
  }
  closedPort.postMessage(undefined, [memory as ArrayBuffer]);
}
