-- Leaves a thread waiting in each way that Haskell has. Then it prints, with one
-- write, the id of each thread and the address of each thing that they wait for.
{-# LANGUAGE MagicHash, UnboxedTuples #-}
module Main where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import Foreign hiding (void)
import Foreign.C
import GHC.Conc hiding (threadWaitRead)
import GHC.Exts
import GHC.IO (IO (..))
import GHC.MVar (MVar (..))
import Numeric (showHex)
import System.IO.Unsafe (unsafeInterleaveIO)
import System.Mem (performGC)

foreign import ccall unsafe "write" write :: CInt -> CString -> CSize -> IO CInt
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

settle :: ThreadId -> IO ()
settle thread = yield >> threadStatus thread >>= \s -> when (s == ThreadRunning) (settle thread)

{-# NOINLINE address #-}
address :: Word# -> String
address at = "0x" ++ showHex (W# at) ""

main :: IO ()
main = do
  facts <- newIORef []
  let tell name value = modifyIORef facts ((name ++ " " ++ value) :)
      -- The stable pointer keeps the collector from ending a deadlocked thread.
      announce role thread = newStablePtr thread >> tell role (last (words (show thread)))
      start role action = forkIO (void action) >>= \thread -> thread <$ (settle thread >> announce role thread)
  [fork, knife] <- replicateM 2 (newMVar 1)
  never <- newEmptyMVar :: IO (MVar ())
  [a, b] <- replicateM 2 (newTVarIO 0)
  silent <- allocaArray 2 (\fds -> pipe fds >> peek fds)
  -- Each gets one lock, and then wants the other's.
  gate <- newEmptyMVar
  first <- start "left" (lockBoth fork (takeMVar gate) knife)
  _ <- start "right" (lockBoth knife (return ()) fork)
  putMVar gate () >> settle first
  _ <- start "reader" (readMVar never)
  _ <- start "either" (awaitEither a b)
  _ <- start "same" (awaitEither b a)
  _ <- start "ended" (return ())
  _ <- start "deep" (down 5000 (takeMVar never))
  replicateM_ 2 performGC -- The rest are in another generation.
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
  tell "fd" (show silent)
  -- No collection comes after this, as the nursery is nearly empty.
  forM_ [("fork", fork), ("knife", knife)] $ \(name, MVar m) -> tell name $! address (unsafeCoerce# m)
  case never of MVar m -> tell "never" $! address (unsafeCoerce# m)
  forM_ [("a", a), ("b", b)] $ \(name, TVar v) -> tell name $! address (unsafeCoerce# v)
  tell "thunk" =<< IO (\s -> case anyToAddr# thunk s of (# s, at #) -> (# s, address (int2Word# (addr2Int# at)) #))
  text <- unlines <$> readIORef facts
  _ <- withCStringLen text (\(bytes, size) -> write 1 bytes (fromIntegral size))
  performGC
