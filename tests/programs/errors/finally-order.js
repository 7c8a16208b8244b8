async () => {
  const log = [];
  const post = () => {
    try {
      throw { status: 409 };
    } catch ({ status }) {
      log.push(status);
      return "retry";
    } finally {
      log.push("unlock");
    }
  };
  log.push(post());
  return log;
};
