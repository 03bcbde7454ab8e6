// A chain of each way to declare a function. Minifying renames all that are not properties.
declare const require: (name: string) => any;

interface Item {
  sku: string;
  price: number;
}

// The innermost call prints the stack, and then waits for input that never comes.
function report(): number {
  const files = require("fs");
  files.writeSync(2, new Error("ready").stack + "\n");
  return files.readSync(0, new Uint8Array(1));
}

const priceOf = (item: Item): number => item.price + report();

const discounted = function (item: Item): number {
  const note = "é😀"; return note.length * priceOf(item);
};

class Receipt {
  sum: number;
  constructor(item: Item) {
    this.sum = discounted(item);
  }
}

export class Cart {
  constructor(private items: Item[]) {}

  totalPrice(): number {
    return this.items.map((item) => new Receipt(item).sum)[0];
  }
}

export async function checkout(cart: Cart): Promise<number> {
  return cart.totalPrice();
}

(Error as any).stackTraceLimit = 100;
checkout(new Cart([{ sku: "A-1", price: 3 }]));
