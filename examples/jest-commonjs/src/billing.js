const { Partitioners } = require('kafkajs');

/** Turns each order into an invoice, and sets aside the orders that it can't read. */
async function startBilling(kafka) {
  const producer = kafka.producer({
    idempotent: true,
    maxInFlightRequests: 1,
    createPartitioner: Partitioners.DefaultPartitioner,
  });
  // kafkajs waits for the fetch under way when it disconnects.
  const consumer = kafka.consumer({ groupId: 'billing', maxWaitTimeInMs: 100, heartbeatInterval: 100 });
  await producer.connect();
  await consumer.connect();
  await consumer.subscribe({ topics: ['orders'], fromBeginning: true });
  await consumer.run({ eachMessage: ({ message }) => producer.send(replyTo(message)) });
  return {
    async stop() {
      await consumer.disconnect();
      await producer.disconnect();
    },
  };
}

function replyTo({ key, value }) {
  try {
    const { quantity, priceCents } = JSON.parse(value);
    return { topic: 'invoices', messages: [{ key, value: JSON.stringify({ totalCents: quantity * priceCents }) }] };
  } catch (error) {
    return { topic: 'unreadable-orders', messages: [{ key, value, headers: { reason: error.name } }] };
  }
}

module.exports = { startBilling };
