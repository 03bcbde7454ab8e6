-- Leaves a thread waiting in each way that Haskell has, prints each one's role
-- and id, and calls getppid. A collection follows, then getppid again.
module Main where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Foreign hiding (void)
import Foreign.C.Types
import GHC.Conc hiding (threadWaitRead)
import System.IO
import System.IO.Unsafe (unsafeInterleaveIO)
import System.Mem (performGC)

foreign import ccall unsafe "getppid" stopHere :: IO CInt
foreign import ccall unsafe "pipe" pipe :: Ptr CInt -> IO CInt
foreign import ccall safe "read" readSafely :: CInt -> Ptr Word8 -> CSize -> IO CInt

-- Each of these does something after it has waited, so that it keeps a frame.

{-# NOINLINE lockBoth #-}
lockBoth :: MVar Int -> IO () -> MVar Int -> IO Int
lockBoth first meanwhile second = do
  a <- takeMVar first
  meanwhile
  b <- takeMVar second
  return $! a + b

{-# NOINLINE awaitEither #-}
awaitEither :: TVar Int -> TVar Int -> IO Int
awaitEither a b = do
  n <- atomically (positive a `orElse` positive b)
  return $! n + 1
  where
    positive v = readTVar v >>= \n -> if n > 0 then return n else retry

{-# NOINLINE down #-}
down :: Int -> IO () -> IO Int
down 0 wait = wait >> return 0
down n wait = do
  r <- down (n - 1) wait
  return $! r + n

-- start returns once the new thread waits.
start :: String -> IO a -> IO ThreadId
start role action = do
  thread <- forkIO (void action)
  settle thread
  announce role thread
  return thread

settle :: ThreadId -> IO ()
settle thread = yield >> threadStatus thread >>= \s -> when (s == ThreadRunning) (settle thread)

-- The stable pointer keeps the collector from ending a deadlocked thread.
announce :: String -> ThreadId -> IO ()
announce role thread = newStablePtr thread >> putStrLn (role ++ " " ++ last (words (show thread)))

main :: IO ()
main = do
  [left, right] <- replicateM 2 (newMVar 1)
  never <- newEmptyMVar :: IO (MVar ())
  [a, b] <- replicateM 2 (newTVarIO 0)
  silent <- allocaArray 2 (\fds -> pipe fds >> peek fds)
  -- Each gets one lock, and then wants the other's.
  gate <- newEmptyMVar
  first <- start "left" (lockBoth left (takeMVar gate) right)
  _ <- start "right" (lockBoth right (return ()) left)
  putMVar gate () >> settle first
  _ <- start "reader" (readMVar never)
  _ <- start "either" (awaitEither a b)
  _ <- start "same" (awaitEither b a)
  _ <- start "ended" (return ())
  _ <- start "deep" (down 5000 (takeMVar never))
  performGC -- The rest are in another generation.
  thunk <- unsafeInterleaveIO (takeMVar never)
  _ <- start "owner" (evaluate thunk)
  _ <- start "hole" (evaluate thunk)
  masked <- start "masked" (uninterruptibleMask_ (takeMVar never))
  _ <- start "thrower" (killThread masked)
  _ <- start "delay" (threadDelay 1000000000)
  _ <- start "input" (threadWaitRead (fromIntegral silent))
  when rtsSupportsBoundThreads . void $ start "foreign" (alloca (\byte -> readSafely silent byte 1))
  forkIO (forever yield) >>= announce "busy"
  myThreadId >>= announce "main"
  hFlush stdout
  _ <- stopHere
  performGC
  void stopHere
