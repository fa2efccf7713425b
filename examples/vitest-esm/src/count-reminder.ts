import kafkajs, { type Kafka } from 'kafkajs';
import type { Service } from './stock-keeper.js';

export const REMINDER_INTERVAL_MS = 15 * 60 * 1000;

/** Asks the warehouse for a new count at a fixed interval. */
export function startCountReminder(kafka: Kafka, onError: (error: unknown) => void): Service {
  let round = 0;
  let sending = Promise.resolve();
  const timer = setInterval(() => {
    const value = `round ${++round}`;
    sending = sending.then(() => remind(kafka, value)).catch(onError);
  }, REMINDER_INTERVAL_MS);
  return {
    async stop() {
      clearInterval(timer);
      await sending;
    },
  };
}

async function remind(kafka: Kafka, value: string): Promise<void> {
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer.send({ topic: 'reminders', messages: [{ value }] }).finally(() => producer.disconnect());
}
