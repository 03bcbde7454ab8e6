<%-- do=pay and do=refund deadlock. do=crash calls into the library that the request names. --%>
<%!
static final Object accounts = new Object(), ledger = new Object();
static final java.util.concurrent.CyclicBarrier both = new java.util.concurrent.CyclicBarrier(2);

static void lockBoth(Object first, Object second) throws Exception {
  synchronized (first) {
    both.await();
    new java.io.File("locked").createNewFile();
    synchronized (second) {}
  }
}
static void pay() throws Exception { lockBoth(accounts, ledger); }
static void refund() throws Exception { lockBoth(ledger, accounts); }
static native long verify();
%>
<%
switch (request.getParameter("do")) {
  case "pay": pay(); break;
  case "refund": refund(); break;
  default: System.load(request.getParameter("library")); verify();
}
%>
