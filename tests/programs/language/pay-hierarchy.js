async () => {
  class Worker {
    static kinds;
    static {
      this.kinds = ["base"];
    }
    pay() {
      return 100;
    }
    toJSON() {
      return [this.constructor.name, this.pay()];
    }
  }
  class Seller extends Worker {
    pay() {
      return super.pay() * 1.1;
    }
  }
  return [JSON.stringify([new Worker(), new Seller()]), Seller.kinds];
};
