-- Each mode stops under a chain of calls that is known from this text. "fork MODE"
-- runs it in a thread of forkIO. The scripts in testdata name these lines.
module Main where

import Control.Concurrent
import Control.Exception
import GHC.Conc
import Foreign.Ptr (FunPtr)
import System.Environment (getArgs)
import System.Mem (performGC)

foreign import ccall unsafe "leaf" unsafeLeaf :: Int -> IO Int
foreign import ccall safe "leaf" safeLeaf :: Int -> IO Int
foreign import ccall safe "relay" relay :: FunPtr (Int -> IO Int) -> Int -> IO Int
foreign import ccall "wrapper" export :: (Int -> IO Int) -> IO (FunPtr (Int -> IO Int))

main :: IO ()
main = do
  args <- getArgs
  result <- case args of
    ["fork", mode] -> do
      box <- newEmptyMVar
      _ <- forkIO (guarded mode >>= putMVar box)
      takeMVar box
    _ -> guarded (head args)
  print result

{-# NOINLINE guarded #-}
guarded :: String -> IO Int
guarded mode = do
  r <- choose mode (length mode) `catch` \(ErrorCall _) -> return 0
  return $! r * 2

{-# NOINLINE choose #-}
choose :: String -> Int -> IO Int
choose mode n = do
  r <- case mode of
    "raise" -> evaluate (failing n)
    "pure" -> evaluate (n <+> n)
    "unsafe" -> unsafeLeaf n
    "safe" -> safeLeaf n
    "callback" -> export answer >>= \f -> relay f n
    "moved" -> export collect >>= \f -> relay f n
    "deep" -> descend (n * 150)
    "stm" -> atomically (transaction n)
    "big" -> wide (spread n)
    _ -> evaluate (length (grow (n * 100000) []))
  return $! r + 3

{-# NOINLINE failing #-}
failing :: Int -> Int
failing 0 = errorWithoutStackTrace "bottom"
failing n | n < 0 = 0
failing n = n + 7 * failing (n - 1)

{-# NOINLINE (<+>) #-}
(<+>) :: Int -> Int -> Int
a <+> b = a * b + 1

{-# NOINLINE answer #-}
answer :: Int -> IO Int
answer n = do
  r <- safeLeaf n
  return $! r + 1

-- The stack of the thread that called C is copied, and its old place used again.
{-# NOINLINE collect #-}
collect :: Int -> IO Int
collect n = do
  performGC
  size <- evaluate (length (grow (n * 40000) []))
  performGC
  answer size

{-# NOINLINE descend #-}
descend :: Int -> IO Int
descend 0 = unsafeLeaf 0
descend n = do
  r <- descend (n - 1)
  return $! r + n

{-# NOINLINE transaction #-}
transaction :: Int -> STM Int
transaction n = (unsafeIOToSTM (descend (n - 2)) `orElse` return 0) `catchSTM` \(ErrorCall _) -> return 1

{-# NOINLINE grow #-}
grow :: Int -> [Int] -> [Int]
grow 0 list = list
grow n list = grow (n - 1) (n : list)

-- So many values live across a call that its frame needs a large bitmap.
data Wide = Wide
  Int Int Int Int Int Int Int Int Int Int Int Int Int Int Int Int
  Int Int Int Int Int Int Int Int Int Int Int Int Int Int Int Int
  Int Int Int Int Int Int Int Int Int Int Int Int Int Int Int Int
  Int Int Int Int Int Int Int Int Int Int Int Int Int Int Int Int

{-# NOINLINE spread #-}
spread :: Int -> Wide
spread n = Wide
  n n n n n n n n n n n n n n n n
  n n n n n n n n n n n n n n n n
  n n n n n n n n n n n n n n n n
  n n n n n n n n n n n n n n n n

{-# NOINLINE wide #-}
wide :: Wide -> IO Int
wide (Wide a1 a2 a3 a4 a5 a6 a7 a8 b1 b2 b3 b4 b5 b6 b7 b8
           c1 c2 c3 c4 c5 c6 c7 c8 d1 d2 d3 d4 d5 d6 d7 d8
           e1 e2 e3 e4 e5 e6 e7 e8 f1 f2 f3 f4 f5 f6 f7 f8
           g1 g2 g3 g4 g5 g6 g7 g8 h1 h2 h3 h4 h5 h6 h7 h8) = do
  r <- descend (a1 - a2)
  return $! total r [a1, a2, a3, a4, a5, a6, a7, a8, b1, b2, b3, b4, b5, b6, b7, b8,
                     c1, c2, c3, c4, c5, c6, c7, c8, d1, d2, d3, d4, d5, d6, d7, d8,
                     e1, e2, e3, e4, e5, e6, e7, e8, f1, f2, f3, f4, f5, f6, f7, f8,
                     g1, g2, g3, g4, g5, g6, g7, g8, h1, h2, h3, h4, h5, h6, h7, h8]

{-# NOINLINE total #-}
total :: Int -> [Int] -> Int
total = foldr (+)
