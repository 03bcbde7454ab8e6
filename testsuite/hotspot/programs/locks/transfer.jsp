<%@ page session="false" import="java.util.concurrent.CyclicBarrier" %>
<%!
  static final Object[] accounts = {new StringBuilder(), new StringBuilder()};
  static final CyclicBarrier both = new CyclicBarrier(2);
%>
<%
  int from = Integer.parseInt(request.getParameter("from"));
  synchronized (accounts[from]) {
    both.await();
    synchronized (accounts[1 - from]) {
      out.print("done");
    }
  }
%>
