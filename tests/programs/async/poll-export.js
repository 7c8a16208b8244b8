async () => {
  const { promise, resolve } = Promise.withResolvers();
  const polls = [];
  const id = setInterval(() => {
    if (polls.push("poll") === 3) {
      clearInterval(id);
      resolve(polls);
    }
  }, 1);
  return promise;
};
