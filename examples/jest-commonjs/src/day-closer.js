const { Partitioners } = require('kafkajs');

const DAY_MS = 24 * 60 * 60 * 1000;

/** Announces the end of each day, so that the books can be closed. */
function startDayCloser(kafka, onError) {
  let sending = Promise.resolve();
  const timer = setInterval(() => {
    const day = new Date(Date.now() - DAY_MS).toISOString().slice(0, 10);
    sending = sending.then(() => announce(kafka, day)).catch(onError);
  }, DAY_MS);
  return {
    async stop() {
      clearInterval(timer);
      await sending;
    },
  };
}

async function announce(kafka, day) {
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer.send({ topic: 'closed-days', messages: [{ value: day }] }).finally(() => producer.disconnect());
}

module.exports = { DAY_MS, startDayCloser };
