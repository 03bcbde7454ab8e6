// Crashes at address 0x18, as a native method of shop.jsp or as node's addon.
struct order {
  long id, customer, total, sum;
};

__attribute__((noipa)) static long checksum(struct order *order) { return order->sum; }

long Java_org_apache_jsp_shop_1jsp_verify(void) { return checksum(0) + 1; }

long napi_register_module_v1(void) { return checksum(0) + 2; }
