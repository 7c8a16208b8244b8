async () => {
  class Account {
    static #opened = 0;
    #cents = 0;
    id = ++Account.#opened;
    add(n) {
      this.#cents += n;
      return this;
    }
    get balance() {
      return this.#cents / 100;
    }
    static is(o) {
      return #cents in o;
    }
  }
  const a = new Account().add(1999).add(-500);
  return [a.balance, { ...a }, Account.is(a), Account.is({})];
};
